# Writes firth.json: estimates from brglm2; tests and limits by minimising the penalised deviance.
source("common.R")

# The least of -2 (log-likelihood + log det(information) / 2), with the `held` coefficients at `value`.
penalised_deviance <- function(x, y, w, estimates, held = integer(), value = 0) {
  information <- function(b) crossprod(x, x * w * dlogis(drop(x %*% b)))
  free <- setdiff(seq_along(estimates), held)
  at_estimates <- information(estimates)
  axes <- matrix(0, length(estimates), length(free)) # on which the problem is about spherical
  axes[free, ] <- solve(chol(at_estimates[free, free]))
  start <- replace(estimates, held, value)
  start <- drop(start - axes %*% crossprod(axes, at_estimates %*% (start - estimates)))
  loss <- function(u) {
    z <- drop(x %*% (start + axes %*% u))
    -2 * sum(w * (y * plogis(z, log.p = TRUE) + (1 - y) * plogis(-z, log.p = TRUE))) -
      as.numeric(determinant(information(start + axes %*% u))$modulus)
  }
  gradient <- function(u) {
    z <- drop(x %*% (start + axes %*% u))
    h <- w * dlogis(z) * rowSums((x %*% solve(information(start + axes %*% u), tol = 0)) * x)
    -2 * drop(crossprod(x %*% axes, w * (y - plogis(z)) + h * (0.5 - plogis(z))))
  }
  found <- optim(numeric(length(free)), loss, gradient, method = "BFGS", control = list(reltol = 0, maxit = 5000))
  stopifnot(max(abs(gradient(found$par))) < 1e-4)
  found$value
}

analyse_firth <- function(case) {
  model <- as_r_model(case)
  fit <- glm(model$formula, binomial, model$data, method = brglm2::brglmFit, type = "MPL_Jeffreys",
             epsilon = 1e-12, maxit = 5000)
  x <- model.matrix(fit)
  least <- penalised_deviance(x, fit$y, prior(fit), coef(fit))
  rise <- function(held, value = 0) penalised_deviance(x, fit$y, prior(fit), coef(fit), held, value) - least
  table <- wald_table(coef(fit), sqrt(diag(vcov(fit))), Inf, 0.05)
  if (is.null(case$options[["ci"]])) table <- with_profile(table, rise, Inf, 0.05)
  test <- function(statistic, df) list(statistic = statistic, df = df, p_value = pchisq(statistic, df, lower.tail = FALSE))
  parts <- attr(terms(fit), "factors") > 0
  assign <- attr(x, "assign")
  tests <- lapply(seq_len(ncol(parts)), function(term) {
    above <- setdiff(which(colSums(parts[parts[, term], , drop = FALSE]) == sum(parts[, term])), term)
    statistic <- rise(which(assign %in% c(term, above))) - rise(which(assign %in% above))
    c(list(name = colnames(parts)[term]), test(statistic, sum(assign == term)))
  })
  case$expected <- list(
    coefficients = with_odds(table, NULL), term_tests = tests,
    summary = c(list(deviance = deviance(fit)), test(rise(which(assign > 0)), sum(assign > 0)))
  )
  case
}

write_cases(lapply(list(
  case("birthwt", BIRTHWT, firth = TRUE),
  case("clinic", "relapse ~ age * sex + ward", firth = TRUE),
  case("clinic", "older ~ age + mass", firth = TRUE),
  case("clinic", "hits ~ age + arm", firth = TRUE, trials = "tries", counts = "copies"),
  case("clinic", "relapse ~ ward + dose", firth = TRUE, ci = "wald")
), analyse_firth), "firth.json")
