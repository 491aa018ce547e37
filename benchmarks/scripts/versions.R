# The versions of R, of the packages that the jobs use, and the BLAS that R calls.

packages <- intersect(c("car", "MASS", "leaps", "brglm2", "pROC", "rms", "data.table"), .packages(TRUE))
versions <- vapply(packages, function(name) format(packageVersion(name)), "")
blas <- basename(dirname(extSoftVersion()[["BLAS"]]))
cat(paste("R", getRversion(), "with", blas), paste(packages, versions), sep = ", ")
