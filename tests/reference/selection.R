# Writes selection.json (the paths of step() and of selection by p) and validation.json (rms).
source("common.R")

labels_of <- function(fit) attr(terms(fit), "term.labels")
move <- function(action, term) list(action = action, term = term)

by_criterion <- function(start, scope, direction, criterion) {
  k <- if (criterion == "bic") log(nobs(start)) else 2
  fit <- step(start, scope, direction = direction, k = k, trace = 0)
  steps <- lapply(as.character(fit$anova$Step[-1]), function(text) {
    move(if (startsWith(text, "+")) "add" else "drop", substring(text, 3))
  })
  list(fit = fit, steps = steps)
}

# Drop the worst term above `remove` if there is one, else add the best below `enter`.
by_p <- function(model, fit, scope, direction, enter, remove) {
  steps <- list()
  change <- function(sign, term) fit_model(model, update(formula(fit), paste(". ~ .", sign, term)))
  p_value <- function(smaller, larger) {
    test <- anova(smaller, larger, test = if (model$kind == "binomial") "Chisq" else "F")
    test[2, ncol(test)]
  }
  repeat {
    drops <- if (direction != "forward") drop.scope(fit, scope$lower)
    adds <- if (direction != "backward") add.scope(fit, scope$upper)
    p_drops <- vapply(drops, function(term) p_value(change("-", term), fit), 1)
    p_adds <- vapply(adds, function(term) p_value(fit, change("+", term)), 1)
    if (any(p_drops > remove)) {
      steps <- c(steps, list(move("drop", drops[which.max(p_drops)])))
      fit <- change("-", drops[which.max(p_drops)])
    } else if (any(p_adds < enter)) {
      steps <- c(steps, list(move("add", adds[which.min(p_adds)])))
      fit <- change("+", adds[which.min(p_adds)])
    } else {
      return(list(fit = fit, steps = steps))
    }
  }
}

select <- function(case) {
  options <- modifyList(list(enter = 0.05, remove = 0.1, keep = "1"), case$options)
  model <- as_r_model(case)
  scope <- list(lower = reformulate(options$keep, model$formula[[2]]), upper = model$formula)
  start <- fit_model(model, if (startsWith(options$method, "backward")) scope$upper else scope$lower)
  direction <- if (endsWith(options$method, "stepwise")) "both" else options$method
  found <- if (options$criterion == "p") {
    by_p(model, start, scope, direction, options$enter, options$remove)
  } else {
    by_criterion(start, scope, direction, options$criterion)
  }
  case$expected <- list(steps = found$steps, terms = I(labels_of(found$fit)), deviance = deviance(found$fit))
  case
}

problems <- list(
  case("cement", "y ~ x1 + x2 + x3 + x4"),
  case("mtcars", "mpg ~ factor(cyl) + disp + hp + drat + wt + qsec + vs + am + factor(gear) + carb"),
  case("clinic", "score ~ (age + sex + arm + dose)^2 + ward + mass", weights = "precision", keep = "ward"),
  case("birthwt", "low ~ age + lwt + race + smoke + ptl + ht + ui + ftv"),
  case("clinic", "cured ~ (age + sex + arm + smoker)^2 + log(dose) + ward + mass", counts = "copies"),
  case("clinic", "hits ~ age * sex * smoker + arm + dose + ward + factor(grade)", trials = "tries"),
  case("clinic", "cover ~ age * sex + arm + dose + ward + mass + smoker", family = "logistic")
)
cases <- list()
for (problem in problems) {
  for (method in c("forward", "backward", "stepwise", "backward-stepwise")) {
    for (criterion in if (is.null(problem$options$family)) c("aic", "bic", "p") else "p") {
      each <- problem
      each$options <- c(each$options, method = method, criterion = criterion)
      cases <- c(cases, list(select(each)))
    }
  }
}
loose <- case("cement", "y ~ x1 + x2 + x3 + x4", method = "stepwise", criterion = "p", enter = 0.1, remove = 0.15)
write_cases(c(cases, list(select(loose))), "selection.json")

validate <- function(case) {
  set.seed(1)
  model <- as_r_model(case)
  if (model$kind == "linear") {
    table <- rms::validate(rms::ols(model$formula, model$data, x = TRUE, y = TRUE), B = 5000)
    figures <- list(r_squared = table["R-square", ], rmse = table["MSE", ])
    figures$rmse <- sqrt(figures$rmse[c("index.orig", "index.corrected")])
  } else {
    table <- rms::validate(rms::lrm(model$formula, model$data, x = TRUE, y = TRUE), B = 5000)
    figures <- list(auc = table["Dxy", ] / 2 + 0.5, brier = table["B", ], calibration_slope = table["Slope", ])
  }
  case$expected <- lapply(figures, function(row) list(apparent = row[["index.orig"]], bootstrap = row[["index.corrected"]]))
  case
}
write_cases(lapply(list(
  case("clinic", "score ~ age + dose + arm + sex + ward + mass"),
  case("clinic", "cured ~ age + dose + arm + sex + smoker + mass")
), validate), "validation.json")
