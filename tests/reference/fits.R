# Writes fits.json: every figure of some linear and logistic fits, under kaiki's names.
source("common.R")

# The covariance and the degrees of freedom that the options ask for.
uncertainty <- function(fit, model, options) {
  df <- if (has_trials(fit)) Inf else df.residual(fit)
  if (!is.null(options[["cluster"]])) {
    cluster <- model$data[[options$cluster]]
    v <- sandwich::vcovCL(fit, cluster = cluster, type = if (is_linear(fit)) "HC1" else "HC0")
    return(list(v = v, df = length(unique(cluster)) - 1, robust = TRUE))
  }
  if (is.null(options[["se"]])) return(list(v = vcov(fit), df = df, robust = FALSE))
  list(v = sandwich::vcovHC(fit, type = toupper(options$se)), df = df, robust = TRUE)
}

coefficient_table <- function(fit, model, options) {
  u <- uncertainty(fit, model, options)
  alpha <- or_else(options[["alpha"]], 0.05)
  table <- wald_table(coef(fit), sqrt(diag(u$v)), u$df, alpha)
  x <- model.matrix(fit)
  if (is_linear(fit)) {
    spread <- sqrt(diag(cov.wt(cbind(model.response(model.frame(fit)), x), prior(fit))$cov))
    table$standardized <- ifelse(table$name == "(Intercept)", NA, coef(fit) * spread[-1] / spread[1])
    return(table)
  }
  if (identical(options[["ci"]], "profile")) {
    table <- with_profile(table, function(j, value) {
      held <- glm.fit(x[, -j, drop = FALSE], fit$y, prior(fit), offset = x[, j] * value,
                      family = quasibinomial(), control = TIGHT)
      (held$deviance - deviance(fit)) / dispersion(fit)
    }, u$df, alpha)
  }
  with_odds(table, options[["per"]])
}

LOWER_POWERS <- list("I(dose^2)" = "dose", "I(dose^3)" = c("dose", "I(dose^2)"), "I(log(age)^2)" = "log(age)")

crude_table <- function(fit, model, options) {
  do.call(rbind, lapply(attr(terms(fit), "term.labels"), function(term) {
    lower <- intersect(LOWER_POWERS[[term]], attr(terms(fit), "term.labels"))
    alone <- fit_model(model, reformulate(c(lower, gsub(":", "*", term)), model$formula[[2]]))
    assign <- attr(model.matrix(alone), "assign")
    coefficient_table(alone, model, options)[assign == max(assign), ]
  }))
}

# `chi_square` is Wald's; it becomes an F where the degrees of freedom are finite.
wald_test <- function(chi_square, df, u) {
  list(statistic = chi_square / if (is.finite(u$df)) df else 1, df = df,
       p_value = pf(chi_square / df, df, u$df, lower.tail = FALSE))
}

term_table <- function(fit, u) {
  labels <- attr(terms(fit), "term.labels")
  if (u$robust) {
    table <- car:::Anova.default(fit, vcov. = u$v, test.statistic = "Chisq")[labels, ]
    return(data.frame(name = labels, wald_test(table$Chisq, table$Df, u)))
  }
  if (has_trials(fit)) {
    table <- car::Anova(fit)
    return(data.frame(name = labels, statistic = table[[1]], df = table$Df, p_value = table[[3]]))
  }
  table <- if (is_linear(fit)) car::Anova(fit) else car::Anova(fit, test.statistic = "F")
  table <- table[labels, ]
  data.frame(name = labels, statistic = table[[3]], df = table$Df, p_value = table[[4]])
}

# One row for each trial, with probabilities rounded so that equal rows tie.
each_trial <- function(fit) {
  events <- round(fit$y * prior(fit))
  p <- signif(fitted(fit), 13)
  data.frame(y = rep(1:0, c(sum(events), sum(prior(fit) - events))),
             p = c(rep(p, events), rep(p, prior(fit) - events)))
}

model_summary <- function(fit, model, u, alpha) {
  # R measures from zero whenever the formula has no intercept; kaiki, only if no constant is spanned.
  x <- model.matrix(fit)
  centred <- max(abs(qr.resid(qr(x), rep(1, nrow(x))))) < 1e-8
  null <- fit_model(model, update(model$formula, if (centred) . ~ 1 else . ~ 0))
  df <- fit$rank - null$rank
  test <- wald_test((deviance(null) - deviance(fit)) / dispersion(fit), df, u)
  if (u$robust) {
    contrasts <- diag(ncol(x))
    if (centred) contrasts <- t(MASS::Null(qr.coef(qr(x), rep(1, nrow(x)))))
    value <- contrasts %*% coef(fit)
    test <- wald_test(drop(t(value) %*% solve(contrasts %*% u$v %*% t(contrasts), value)), df, u)
  }
  common <- c(list(df_residual = df.residual(fit), log_likelihood = as.numeric(logLik(fit)),
                   aic = AIC(fit), bic = BIC(fit)), test)
  if (is_linear(fit)) {
    s <- summary(if (centred) fit_model(model, update(model$formula, . ~ . + 1)) else fit)
    return(c(common, list(r_squared = s$r.squared, adj_r_squared = s$adj.r.squared,
                          sigma = s$sigma, centered = centred)))
  }
  common <- c(common, list(deviance = deviance(fit), null_deviance = deviance(null)))
  if (!has_trials(fit)) return(c(common, list(dispersion = dispersion(fit), auc = NA)))
  trials <- each_trial(fit)
  n <- nrow(trials)
  l1 <- sum(dbinom(trials$y, 1, trials$p, log = TRUE))
  l0 <- sum(dbinom(trials$y, 1, fitted(null)[1], log = TRUE))
  roc <- pROC::roc(trials$y, trials$p, direction = "<", levels = 0:1, quiet = TRUE)
  auc <- as.numeric(pROC::ci.auc(roc, conf.level = 1 - alpha, method = "delong"))
  c(common, list(
    events = sum(trials$y), trials = n, r2_mcfadden = 1 - l1 / l0,
    r2_nagelkerke = (1 - exp(2 * (l0 - l1) / n)) / (1 - exp(2 * l0 / n)),
    auc = auc[2], auc_low = auc[1], auc_high = auc[3], brier = mean((trials$y - trials$p)^2)
  ))
}

hosmer_lemeshow <- function(trials, g) {
  sorted <- sort(trials$p)
  position <- (length(sorted) - 1) * 0:g # type 7, in whole numbers: quantile() rounds its positions
  low <- sorted[position %/% g + 1]
  high <- sorted[pmin(position %/% g + 2, length(sorted))]
  group <- droplevels(cut(trials$p, unique(low + (high - low) * (position %% g) / g), include.lowest = TRUE))
  groups <- data.frame(n = c(table(group)), observed = c(tapply(trials$y, group, sum)),
                       expected = c(tapply(trials$p, group, sum)), row.names = NULL)
  if (nrow(groups) < 3) return(NA)
  statistic <- with(groups, sum((observed - expected)^2 / (expected * (1 - expected / n))))
  df <- nrow(groups) - 2
  list(statistic = statistic, df = df, p_value = pchisq(statistic, df, lower.tail = FALSE), groups = groups)
}

classification <- function(trials, cutoff) {
  called <- trials$p >= cutoff
  event <- trials$y == 1
  list(
    true_positive = sum(called & event), false_positive = sum(called & !event),
    true_negative = sum(!called & !event), false_negative = sum(!called & event),
    sensitivity = mean(called[event]), specificity = mean(!called[!event]), accuracy = mean(called == event),
    positive_predictive_value = mean(event[called]), negative_predictive_value = mean(!event[!called])
  )
}

# Slopes by central differences in the data, and their gradients by a complex step.
marginal_effects <- function(fit, model, u, alpha) {
  design <- function(name, value) {
    data <- replace(model$data, name, list(value))
    right <- delete.response(terms(fit))
    model.matrix(right, model.frame(right, data, xlev = fit$xlevels))
  }
  inverse <- if (is_linear(fit)) identity else function(z) 1 / (1 + exp(-z))
  w <- if (is_linear(fit)) rep(1, nobs(fit)) else prior(fit)
  effect <- function(label, high, low, width) {
    average <- function(b) sum(w * (inverse(high %*% b) - inverse(low %*% b))) / sum(w) / width
    steps <- diag(length(coef(fit))) * 1e-30i
    gradient <- apply(steps, 1, function(step) Im(average(coef(fit) + step)) * 1e30)
    wald_table(setNames(average(coef(fit)), label), sqrt(drop(gradient %*% u$v %*% gradient)), u$df, alpha)
  }
  do.call(rbind, lapply(all.vars(model$formula[[3]]), function(name) {
    x <- model$data[[name]]
    label <- if (is.factor(x)) name else sprintf("factor(%s)", name)
    if (label %in% names(fit$xlevels)) {
      values <- sort(unique(x))
      return(do.call(rbind, lapply(seq_along(values)[-1], function(k) {
        effect(paste0(label, values[k]), design(name, values[k]), design(name, values[1]), 1)
      })))
    }
    if (all(x %in% 0:1)) return(effect(name, design(name, 1), design(name, 0), 1))
    h <- 2e-5 * sd(x)
    effect(name, design(name, x + h), design(name, x - h), 2 * h)
  }))
}

linearity <- function(fit, model) {
  labels <- attr(terms(fit), "term.labels")
  single <- labels[attr(terms(fit), "order") == 1 & !labels %in% names(fit$xlevels)]
  inputs <- vapply(single, function(term) paste(sort(all.vars(str2lang(term))), collapse = " "), "")
  rows <- lapply(single[!inputs %in% inputs[duplicated(inputs)]], function(term) {
    model$data$.square <- model.matrix(fit)[, term]^2
    if (all(model$data$.square %in% 0:1)) return(NULL)
    curved <- fit_model(model, update(model$formula, . ~ . + .square))
    if (is_linear(fit)) {
      test <- anova(fit, curved)
      return(data.frame(name = term, statistic = test$F[2], p_value = test[2, "Pr(>F)"]))
    }
    # Rao's score statistic: the sum of squares that the square explains of the working residuals.
    scoring <- lm.wfit(model.matrix(curved), residuals(fit, "working"), fit$weights)
    statistic <- sum(fit$weights * scoring$fitted.values^2) / dispersion(fit)
    data.frame(name = term, statistic, p_value = pchisq(statistic, 1, lower.tail = FALSE))
  })
  or_else(do.call(rbind, rows), list())
}

row_figures <- function(fit, model) {
  data.frame(
    row = as.integer(sub("\\..*", "", rownames(model$data))),
    observed = fitted(fit) + residuals(fit, "response"), fitted = fitted(fit),
    residual = residuals(fit, "response"),
    standardized_residual = if (is_linear(fit)) rstandard(fit) else rstandard(fit, type = "pearson"),
    deviance_residual = residuals(fit, "deviance"), leverage = hatvalues(fit),
    cooks_distance = cooks.distance(fit), row.names = NULL
  )
}

diagnostics <- function(fit, model, rows) {
  found <- list(
    linearity = linearity(fit, model),
    influential = head(rows[order(-signif(rows$cooks_distance, 9)), c("row", "cooks_distance", "leverage")], 5)
  )
  labels <- attr(terms(fit), "term.labels")
  if (has_intercept(fit) && length(labels) > 1) {
    found$vif <- data.frame(name = labels, gvif = unname(as.matrix(suppressMessages(car::vif(fit)))[, 1]))
  }
  if (has_trials(fit) && mean(prior(fit)) >= 2) {
    chi_square <- sum(residuals(fit, "pearson")^2)
    found$overdispersion <- list(ratio = chi_square / df.residual(fit),
                                 p_value = pchisq(chi_square, df.residual(fit), lower.tail = FALSE))
  }
  if (!is_linear(fit)) return(found)
  # lmtest has no precision weights, so it is given the rows already multiplied by their roots.
  x <- unname(model.matrix(fit))
  root <- sqrt(prior(fit))
  plain <- lm(I(root * unname(model.response(model.frame(fit)))) ~ 0 + I(root * x))
  z <- cbind(1, x)
  z <- z[, qr(z)$pivot[seq_len(qr(z)$rank)]]
  bp <- lmtest::bptest(plain, ~ 0 + z, data = list(z = z))
  e <- residuals(plain) - mean(residuals(plain))
  skewness <- mean(e^3) / mean(e^2)^1.5
  kurtosis <- mean(e^4) / mean(e^2)^2 - 3
  jb <- length(e) * (skewness^2 / 6 + kurtosis^2 / 24)
  c(found, list(
    durbin_watson = unname(lmtest::dwtest(plain, exact = FALSE)$statistic),
    breusch_pagan = list(statistic = unname(bp$statistic), df = unname(bp$parameter), p_value = unname(bp$p.value)),
    normality = list(skewness = skewness, excess_kurtosis = kurtosis, statistic = jb,
                     p_value = pchisq(jb, 2, lower.tail = FALSE))
  ))
}

predictions <- function(fit, model, u, alpha, at) {
  x <- model.matrix(fit)[at, , drop = FALSE]
  if (is_linear(fit) && !u$robust) {
    mean <- predict(fit, model$data[at, ], interval = "confidence", level = 1 - alpha)
    single <- predict(fit, model$data[at, ], interval = "prediction", level = 1 - alpha, weights = 1)
    figures <- cbind(mean, single[, -1])
  } else {
    centre <- drop(x %*% coef(fit))
    variance <- rowSums((x %*% u$v) * x)
    around <- function(variance) centre + outer(qt(1 - alpha / 2, u$df) * sqrt(variance), c(-1, 1))
    figures <- cbind(centre, around(variance), if (is_linear(fit)) around(variance + sigma(fit)^2) else cbind(NA, NA)[rep(1, length(at)), ])
    if (!is_linear(fit)) figures <- plogis(figures)
  }
  setNames(data.frame(unname(figures)), c("prediction", "conf_low", "conf_high", "pred_low", "pred_high"))
}

analyse <- function(case) {
  model <- as_r_model(case)
  fit <- fit_model(model)
  options <- case$options
  alpha <- or_else(options[["alpha"]], 0.05)
  u <- uncertainty(fit, model, options)
  case$expected <- list(
    coefficients = coefficient_table(fit, model, options),
    term_tests = term_table(fit, u),
    summary = model_summary(fit, model, u, alpha),
    marginal_effects = marginal_effects(fit, model, u, alpha)
  )
  if (isTRUE(options[["crude"]])) case$expected$crude <- `rownames<-`(crude_table(fit, model, options), NULL)
  rows <- row_figures(fit, model)
  first <- which(!duplicated(rows$row))
  at <- first[round(seq(1, length(first), length.out = 4))]
  case$rows <- `rownames<-`(rows[at, ], NULL)
  case$predictions <- predictions(fit, model, u, alpha, at)
  if (u$robust || !is.null(options[["ci"]])) return(case) # the rest does not depend on these options
  case$expected$diagnostics <- diagnostics(fit, model, `rownames<-`(rows[first, ], NULL))
  rownames(case$expected$diagnostics$influential) <- NULL
  if (has_trials(fit)) {
    case$expected$hosmer_lemeshow <- hosmer_lemeshow(each_trial(fit), or_else(options[["groups"]], 10))
    case$expected$classification <- classification(each_trial(fit), or_else(options[["cutoff"]], 0.5))
  }
  case
}

write_cases(lapply(list(
  case("mtcars", "mpg ~ wt * factor(cyl) + log(hp)", crude = TRUE),
  case("clinic", "score ~ age * sex * arm + sqrt(dose) + mass", alpha = 0.1),
  case("clinic", "log(score) ~ scale(age) + dose + I(dose^2) + ward + smoker"),
  case("clinic", "score ~ age + ward * sex + dose", weights = "precision", crude = TRUE),
  case("clinic", "score ~ age + arm + dose", counts = "copies", reference = list(arm = "c")),
  case("clinic", "score ~ age + arm", counts = "copies", weights = "precision"),
  case("clinic", "score ~ 0 + age + dose"),
  case("clinic", "score ~ 0 + arm + dose"),
  case("clinic", "score ~ ward + ward:age + I(dose/mass)"),
  case("clinic", "score ~ age * arm + dose", se = "hc0"),
  case("clinic", "score ~ age + ward", se = "hc1", counts = "copies"),
  case("clinic", "score ~ age * arm + ward", se = "hc3", weights = "precision", crude = TRUE),
  case("clinic", "score ~ 0 + arm + dose", se = "hc3"),
  case("clinic", "score ~ age * arm + dose", cluster = "site"),
  case("clinic", "score ~ age + ward", cluster = "site", weights = "precision", counts = "copies"),
  case("birthwt", BIRTHWT, crude = TRUE, per = list(lwt = 10, age = -5)),
  case("birthwt", "low ~ race + smoke + ui"),
  case("birthwt", "low ~ smoke + ht", groups = 4),
  case("birthwt", "low ~ smoke"),
  case("clinic", "cured ~ age * sex + log(dose) * arm + mass", groups = 7, cutoff = 0.3, alpha = 0.01),
  case("clinic", "cured ~ age + I(age^2) + ward + factor(grade)", counts = "copies"),
  case("clinic", "cured ~ 0 + age + dose"),
  case("clinic", "cured ~ 0 + arm + age"),
  case("menarche", "Menarche ~ Age", trials = "Total"),
  case("clinic", "hits ~ age * smoker + arm + dose", trials = "tries", crude = TRUE),
  case("clinic", "hit_rate ~ age + ward", trials = "tries", counts = "copies"),
  case("clinic", "cover ~ age * sex + arm + dose", family = "logistic"),
  case("birthwt", BIRTHWT, ci = "profile", crude = TRUE),
  case("clinic", "hits ~ age + arm", trials = "tries", ci = "profile", alpha = 0.1),
  case("clinic", "cover ~ age + arm", family = "logistic", ci = "profile"),
  case("clinic", "cured ~ age * arm + dose", se = "hc0"),
  case("clinic", "hits ~ age + ward", trials = "tries", se = "hc1"),
  case("clinic", "hits ~ age * arm", trials = "tries", se = "hc3", counts = "copies"),
  case("clinic", "cover ~ age + arm", family = "logistic", se = "hc3"),
  case("clinic", "cured ~ age * arm + dose", cluster = "site"),
  case("clinic", "hits ~ 0 + arm + age", trials = "tries", cluster = "site"),
  case("clinic", "cured ~ I(dose^3) + dose + I(dose^2) + log(age) + I(log(age)^2) + arm", crude = TRUE)
), analyse), "fits.json")
