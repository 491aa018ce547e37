# What an R user runs: summary.R CSV FORMULA FAMILY READER [--format json]

arguments <- commandArgs(trailingOnly = TRUE)
frame <- if (arguments[4] == "fread") {
  data.table::fread(arguments[1], nThread = parallel::detectCores())
} else {
  read.csv(arguments[1])
}
formula <- as.formula(arguments[2])
model <- if (arguments[3] == "linear") lm(formula, frame) else glm(formula, binomial, frame)

if (length(arguments) > 4) {
  table <- coef(summary(model))
  name <- rownames(table)
  for (term in names(model$xlevels)) name <- sub(sprintf("^(%s)(.+)", term), "\\1[\\2]", name)
  rows <- data.frame(name, estimate = table[, 1], std_error = table[, 2])
  cat(jsonlite::toJSON(list(coefficients = rows), digits = NA))
} else {
  print(summary(model))
}
