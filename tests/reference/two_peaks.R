# Writes two_peaks.json: counts whose likelihood peaks at an infinite θ, and higher at a finite one.
source("common.R")

# −2 log-likelihood at the best θ. glm.nb climbs only the nearest peak, so a grid comes first.
peaks <- function(formula, data) {
  poisson <- glm(formula, poisson, data, control = glm.control(epsilon = 1e-10))
  at <- function(log_theta) suppressWarnings(-2 * as.numeric(logLik(
    glm(formula, MASS::negative.binomial(exp(log_theta)), data, control = TIGHT))))
  limit <- -2 * as.numeric(logLik(poisson))
  best <- which.min(vapply(0:10, at, 0)) - 1
  inner <- optimize(at, best + c(-1, 1), tol = 1e-7)$objective
  limit_is_peak <- sum((data$y - fitted(poisson))^2 - data$y) < 0
  c(least = min(inner, limit), misleads = limit_is_peak && inner < limit - 3)
}

cases <- list()
set.seed(1)
while (length(cases) < 8) {
  data <- round(data.frame(x = rnorm(15), z = rnorm(15), o = 3 * rnorm(15)), 2)
  data$y <- rnbinom(15, mu = exp(data$o + 2 + 0.3 * data$x), size = 20)
  found <- sapply(paste("y ~ offset(o)", c("+ x + z", "+ z", "+ x", "")), peaks, data)
  if (any(found["misleads", ] > 0)) {
    own <- case(as.list(data), "y ~ x + z + offset(o)", family = "negative-binomial")
    cases <- c(cases, list(c(own, list(expected = unname(found["least", ])))))
  }
}
write_cases(cases, "two_peaks.json")
