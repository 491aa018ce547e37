# Rewrites the synthetic data and every JSON file here. Run it with `make reference`.
setwd(dirname(sub("--file=", "", grep("^--file=", commandArgs(), value = TRUE))))
for (script in c("data", "coding", "fits", "firth", "minima", "comparisons", "selection", "subsets", "counts", "two_peaks", "hard", "saved")) {
  message(script, ".R")
  if (system2("Rscript", paste0(script, ".R")) != 0) stop(script, ".R failed")
}
