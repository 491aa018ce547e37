# Shared by the scripts here, which run from this folder: Rscript fits.R
invisible(Sys.setlocale("LC_COLLATE", "C"))
TIGHT <- glm.control(epsilon = 1e-14, maxit = 200)

read_data <- function(name) read.csv(sprintf("../data/%s.csv", name), stringsAsFactors = TRUE)

# One case on each line, with twelve significant digits.
write_cases <- function(cases, path) {
  lines <- vapply(cases, function(case) {
    as.character(jsonlite::toJSON(case, auto_unbox = TRUE, digits = I(12), na = "null", null = "null"))
  }, "")
  writeLines(c("[", paste0(lines, c(rep(",", length(lines) - 1), "")), "]"), path)
}

# A case holds kaiki's formula and options. This is the same model in R's own terms.
as_r_model <- function(case) {
  options <- case$options
  data <- read_data(case$data)
  formula <- as.formula(case$formula)
  if (!is.null(options[["counts"]])) data <- data[rep(seq_len(nrow(data)), data[[options$counts]]), ]
  if (!is.null(options[["reference"]])) {
    for (name in names(options$reference)) data[[name]] <- relevel(data[[name]], options$reference[[name]])
  }
  named <- unlist(options[c("trials", "weights", "cluster")])
  if (!"." %in% all.vars(formula)) data <- data[complete.cases(data[c(all.vars(formula), named)]), ]
  outcome <- eval(formula[[2]], data)
  data$.w <- if (is.null(options[["weights"]])) 1 else data[[options$weights]]
  kind <- if (length(unique(outcome)) == 2) "binomial" else "linear"
  if (identical(options[["family"]], "logistic") && kind == "linear") kind <- "quasibinomial"
  formula <- formula(terms(formula, data = data[names(data) != ".w"], simplify = FALSE))
  if (!is.null(options[["trials"]])) {
    kind <- "binomial"
    data$.n <- data[[options$trials]]
    data$.k <- if (all(outcome == round(outcome))) outcome else signif(outcome * data$.n, 12)
    formula[[2]] <- quote(cbind(.k, .n - .k))
  }
  list(formula = formula, data = droplevels(data), kind = kind)
}

fit_model <- function(model, formula = model$formula) {
  if (model$kind == "linear") {
    weighted <- if (any(model$data$.w != 1)) list(weights = quote(.w))
    return(do.call("lm", c(list(formula, data = model$data), weighted)))
  }
  # glm's covariance is from the iteration before its last, so it is run again from its own answer.
  arguments <- list(formula, family = model$kind, data = model$data, control = TIGHT)
  first <- do.call("glm", arguments)
  fit <- do.call("glm", c(arguments, list(start = replace(coef(first), is.na(coef(first)), 0))))
  fit$call$start <- NULL
  fit
}

case <- function(data, formula, ...) list(data = data, formula = formula, options = list(...))
BIRTHWT <- "low ~ age + lwt + race + smoke + ptl + ht + ui + ftv"

is_linear <- function(fit) !inherits(fit, "glm")
has_trials <- function(fit) family(fit)$family == "binomial"
prior <- function(fit) if (is.null(weights(fit))) rep(1, nobs(fit)) else unname(weights(fit))
dispersion <- function(fit) if (is_linear(fit)) sigma(fit)^2 else summary(fit)$dispersion
has_intercept <- function(fit) attr(terms(fit), "intercept") == 1
or_else <- function(value, default) if (is.null(value)) default else value

wald_table <- function(estimate, std_error, df, alpha) {
  margin <- qt(1 - alpha / 2, df) * std_error
  data.frame(
    name = names(estimate), estimate, std_error, statistic = estimate / std_error,
    p_value = 2 * pt(-abs(estimate / std_error), df),
    conf_low = estimate - margin, conf_high = estimate + margin, row.names = NULL
  )
}

# `rise(j, value)` is the scaled rise in deviance with coefficient j held at that value.
with_profile <- function(table, rise, df, alpha) {
  for (j in seq_len(nrow(table))) {
    estimate <- table$estimate[j]
    gap <- function(away) rise(j, estimate + away * table$std_error[j]) - qt(alpha / 2, df)^2
    below <- uniroot(function(away) gap(-away), c(0, 2), extendInt = "upX", tol = 1e-11)$root
    above <- uniroot(gap, c(0, 2), extendInt = "upX", tol = 1e-11)$root
    table$conf_low[j] <- estimate - below * table$std_error[j]
    table$conf_high[j] <- estimate + above * table$std_error[j]
    table$statistic[j] <- sign(estimate) * sqrt(rise(j, 0))
  }
  table$p_value <- 2 * pt(-abs(table$statistic), df)
  table
}

with_odds <- function(table, per) {
  unit <- vapply(table$name, function(name) or_else(per[[name]], 1), 1, USE.NAMES = FALSE)
  table$odds_ratio <- exp(unit * table$estimate)
  table$odds_ratio_low <- exp(pmin(unit * table$conf_low, unit * table$conf_high))
  table$odds_ratio_high <- exp(pmax(unit * table$conf_low, unit * table$conf_high))
  table
}
