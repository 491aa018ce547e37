# Writes subsets.json: the five best subsets, from leaps and from fitting every one.
source("common.R")

ranked <- function(case, subsets) {
  model <- as_r_model(case)
  measure <- if (case$options$criterion == "bic") BIC else AIC
  values <- vapply(subsets, function(terms) measure(fit_model(model, reformulate(c("1", terms), model$formula[[2]]))), 1)
  case$expected <- lapply(head(order(values), 5), function(at) list(terms = I(subsets[[at]]), value = values[at]))
  case
}

by_leaps <- function(case) {
  model <- as_r_model(case)
  which <- summary(leaps::regsubsets(model$formula, model$data, nvmax = 20, nbest = 5))$which[, -1]
  ranked(case, unname(apply(which, 1, function(row) colnames(which)[row], simplify = FALSE)))
}

# Every subset in which each interaction has its parts.
by_fitting_all <- function(case) {
  labels <- attr(terms(as.formula(case$formula)), "term.labels")
  subsets <- lapply(seq_len(2^length(labels)) - 1, function(bits) labels[intToBits(bits)[seq_along(labels)] > 0])
  ranked(case, Filter(function(terms) all(unlist(strsplit(terms, ":")) %in% terms), subsets))
}

write_cases(unlist(lapply(c("aic", "bic"), function(criterion) list(
  by_leaps(case("mtcars", "mpg ~ cyl + disp + hp + drat + wt + qsec + vs + am + gear + carb", criterion = criterion)),
  by_fitting_all(case("birthwt", BIRTHWT, criterion = criterion)),
  by_fitting_all(case("clinic", "score ~ age * arm + dose * sex + mass", criterion = criterion, weights = "precision")),
  by_fitting_all(case("clinic", "hits ~ age * sex + arm * smoker + mass", criterion = criterion, trials = "tries", counts = "copies"))
)), recursive = FALSE), "subsets.json")
