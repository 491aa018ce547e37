# Writes counts.json: Poisson and negative binomial fits, and offsets in every family.
source("common.R")
quine <- MASS::quine
insurance <- transform(MASS::Insurance, District = paste0("d", District),
                       Group = paste0("g", as.integer(Group)), Age = paste0("a", as.integer(Age)))
write.csv(quine, "../data/quine.csv", row.names = FALSE, quote = FALSE)
write.csv(insurance, "../data/insurance.csv", row.names = FALSE, quote = FALSE)

# A model of the columns `x`. θ is estimated anew in each, unless it is given.
refit <- function(family, x, y, offset, theta = NULL) {
  formula <- if (ncol(x)) y ~ 0 + x + offset(offset) else y ~ 0 + offset(offset)
  if (family == "negative-binomial" && is.null(theta)) {
    return(MASS::glm.nb(formula, control = glm.control(epsilon = 1e-13, maxit = 200)))
  }
  distribution <- switch(family, linear = gaussian(), logistic = binomial(), poisson = poisson(),
                         MASS::negative.binomial(theta))
  first <- glm(formula, distribution, control = TIGHT)
  if (ncol(x)) glm(formula, distribution, start = coef(first), control = TIGHT) else first
}
misfit <- function(fit) if (inherits(fit, "negbin")) -fit$twologlik else deviance(fit)

analyse <- function(case) {
  options <- case$options
  data <- read_data(case$data)
  data$.row <- seq_len(nrow(data))
  if (!is.null(options[["counts"]])) data <- data[rep(data$.row, data[[options$counts]]), ]
  frame <- model.frame(as.formula(case$formula), data)
  x <- model.matrix(terms(frame), frame)
  y <- as.numeric(model.response(frame))
  offset <- or_else(model.offset(frame), 0 * y)
  family <- options$family
  on <- function(columns, more = 0, ...) refit(family, x[, columns, drop = FALSE], y, offset + more, ...)
  fit <- on(TRUE)
  b <- setNames(coef(fit), colnames(x))

  is_risk <- family == "poisson" && all(y %in% 0:1) && all(offset == 0)
  se <- or_else(options[["se"]], if (is_risk) "hc0" else "classical")
  df <- if (family == "linear") df.residual(fit) else Inf
  scale <- if (family == "linear") deviance(fit) / df else 1
  v <- if (se == "classical") vcov(fit) else sandwich::vcovHC(fit, type = toupper(se))
  if (!is.null(options[["cluster"]])) {
    v <- sandwich::vcovCL(fit, cluster = data[[options$cluster]], type = "HC0")
    df <- length(unique(data[[options$cluster]])) - 1
  }
  robust <- se != "classical" || !is.null(options[["cluster"]])
  table <- wald_table(b, unname(sqrt(diag(v))), df, 0.05)
  if (identical(options[["ci"]], "profile")) {
    table <- with_profile(table, function(j, value) misfit(on(-j, x[, j] * value)) - misfit(fit), df, 0.05)
  }
  ratio <- switch(family, linear = NULL, logistic = "odds_ratio", if (is_risk) "risk_ratio" else "rate_ratio")
  if (!is.null(ratio)) {
    table[paste0(ratio, c("", "_low", "_high"))] <- with_odds(table, options[["per"]])[ncol(table) + 1:3]
  }

  test <- function(chi_square, q) list(statistic = chi_square / if (is.finite(df)) q else 1, df = q,
                                       p_value = pf(chi_square / q, q, df, lower.tail = FALSE))
  rise <- function(gone) {
    if (!any(gone)) return(0)
    if (robust) drop(b[gone] %*% solve(v[gone, gone], b[gone])) else (misfit(on(!gone)) - misfit(fit)) / scale
  }
  labels <- attr(terms(frame), "term.labels")
  parts <- attr(terms(frame), "factors") > 0
  assign <- attr(x, "assign")
  term_tests <- lapply(seq_along(labels), function(term) {
    holders <- which(colSums(parts[parts[, term], , drop = FALSE]) == sum(parts[, term]))
    both <- rise(assign %in% holders) - rise(assign %in% setdiff(holders, term))
    c(list(name = labels[term]), test(both, sum(assign == term)))
  })
  summary <- c(list(df_residual = df.residual(fit), log_likelihood = as.numeric(logLik(fit)),
                    aic = AIC(fit), bic = BIC(fit)), test(rise(assign > 0), sum(assign > 0)))
  null <- deviance(on(assign == 0, theta = fit$theta))
  summary <- c(summary, if (family == "linear") list(r_squared = 1 - deviance(fit) / null)
               else list(deviance = deviance(fit), null_deviance = null))
  summary$theta <- fit$theta
  case$expected <- list(coefficients = table, term_tests = term_tests, summary = summary)

  inverse <- family(fit)$linkinv
  if (isTRUE(options[["margins"]])) { # of plain numbers and of categories, each in one term
    case$expected$marginal_effects <- do.call(rbind, lapply(which(assign > 0), function(j) {
      without <- x
      without[, assign == assign[j]] <- 0
      average <- function(b) {
        if (!all(x[, j] %in% 0:1)) return(mean(exp(x %*% b + offset)) * b[j])
        mean(exp(without %*% b + offset)) * (exp(b[j]) - 1)
      }
      gradient <- apply(diag(length(b)) * 1e-30i, 1, function(step) Im(average(b + step)) * 1e30)
      wald_table(setNames(average(b), names(b)[j]), sqrt(drop(gradient %*% v %*% gradient)), df, 0.05)
    }))
  }
  if (family == "poisson" && !all(y %in% 0:1)) {
    pearson <- sum(residuals(fit, "pearson")^2)
    case$expected$diagnostics <- list(overdispersion = list(
      ratio = pearson / df.residual(fit), p_value = pchisq(pearson, df.residual(fit), lower.tail = FALSE)))
  }
  at <- round(seq(1, length(y), length.out = 4))
  pearson <- residuals(fit, "pearson") / sqrt(scale * (1 - hatvalues(fit)))
  case$rows <- data.frame(
    row = data$.row, observed = y, fitted = fitted(fit), residual = y - fitted(fit),
    standardized_residual = pearson, deviance_residual = residuals(fit, "deviance"),
    leverage = hatvalues(fit), cooks_distance = cooks.distance(fit), row.names = NULL
  )[at, ]
  rownames(case$rows) <- NULL
  eta <- unname(drop(x %*% b) + offset)[at]
  margin <- qt(0.975, df) * unname(sqrt(rowSums((x %*% v) * x)))[at]
  case$predictions <- data.frame(prediction = inverse(eta), conf_low = inverse(eta - margin),
                                 conf_high = inverse(eta + margin))
  case
}

CLAIMS <- "Claims ~ District + Group + Age + offset(log(Holders))"
DAYS <- "Days ~ Eth + Sex + Age + Lrn"
SQUARES <- "I(hits^2) ~ age + arm + dose + offset(log(tries))"
NB <- "negative-binomial"
write_cases(lapply(list(
  case("insurance", CLAIMS, family = "poisson", margins = TRUE),
  case("insurance", CLAIMS, family = "poisson", ci = "profile"),
  case("insurance", CLAIMS, family = "poisson", se = "hc3"),
  case("quine", "Days ~ Eth * Age + Sex", family = "poisson"),
  case("clinic", "hits ~ 0 + age + dose + offset(log(tries))", family = "poisson", counts = "copies"),
  case("clinic", "hits ~ age * arm + offset(log(tries))", family = "poisson", cluster = "site"),
  case("clinic", "cured ~ age + arm + offset(log(dose))", family = "poisson"),
  case("birthwt", "low ~ lwt + race + smoke", family = "poisson", per = list(lwt = 10), margins = TRUE),
  case("birthwt", "low ~ lwt + smoke", family = "poisson", se = "classical"),
  case("quine", DAYS, family = NB, margins = TRUE),
  case("quine", "Days ~ Eth * Age + Sex", family = NB),
  case("quine", "Days ~ Eth + Lrn", family = NB, ci = "profile"),
  case("quine", DAYS, family = NB, se = "hc3"),
  case("clinic", SQUARES, family = NB, counts = "copies", margins = TRUE),
  case("clinic", SQUARES, family = NB, cluster = "site"),
  case("clinic", "I(hits^2) ~ 0 + age + dose", family = NB, se = "hc1"),
  case("clinic", "score ~ age + arm + offset(dose) + offset(-smoker)", family = "linear"),
  case("clinic", "cured ~ age * arm + offset(log(dose))", family = "logistic"),
  case("clinic", "cured ~ age + offset(log(dose))", family = "logistic", ci = "profile")
), analyse), "counts.json")

path <- function(case) {
  data <- read_data(case$data)
  formula <- as.formula(case$formula)
  control <- glm.control(epsilon = 1e-12, maxit = 200)
  full <- if (case$options$family == NB) MASS::glm.nb(formula, data, control = control)
          else glm(formula, poisson, data, control = control)
  # step() holds θ while it compares the candidates, so each is refitted here.
  k <- if (case$options$criterion == "bic") log(nrow(data)) else 2
  steps <- list()
  repeat {
    smaller <- lapply(drop.scope(full), function(term) update(full, paste(". ~ . -", term)))
    values <- vapply(smaller, AIC, 0, k = k)
    if (!length(values) || min(values) >= AIC(full, k = k)) break
    steps <- c(steps, list(list(term = drop.scope(full)[which.min(values)])))
    full <- smaller[[which.min(values)]]
  }
  c(case, list(expected = list(steps = steps, standing = list(value = AIC(full, k = k)))))
}
backward <- function(...) case(..., method = "backward")
write_cases(lapply(list(
  backward("quine", "Days ~ (Eth + Sex + Lrn)^2 + Age", family = NB, criterion = "aic"),
  backward("clinic", paste(SQUARES, "+ ward + sex"), family = NB, criterion = "bic"),
  backward("clinic", "hits ~ age + arm + ward + sex + dose + offset(log(tries))", family = "poisson", criterion = "aic")
), path), "count_selection.json")
