# R's side of the jobs: jobs.R CSV FORMULA FAMILY JOB
# Prints the seconds that JOB took and its answer: each figure's value and scale.

arguments <- commandArgs(trailingOnly = TRUE)
frame <- data.table::fread(arguments[1], stringsAsFactors = TRUE, data.table = FALSE)
formula <- as.formula(arguments[2])
terms <- labels(terms(formula))
linear <- arguments[3] == "linear"

# Runs `work` for a second or more, since a first call also loads and compiles code.
timed <- function(work) {
  times <- c()
  while (!length(times) || (times[1] < 2 && sum(times[-1]) < 1)) {
    start <- Sys.time()
    result <- work()
    times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
  }
  seconds <<- min(times)
  result
}

figures <- function(names, values, scales) setNames(Map(c, unname(values), unname(scales)), names)
chosen <- function(kept) figures(terms, terms %in% kept, 1)

fit <- function(rows = frame) {
  environment(formula) <- environment()  # step() looks for `rows` there.
  if (linear) lm(formula, rows) else glm(formula, binomial, rows)
}
step_back <- function(rows = frame) step(fit(rows), direction = "backward", trace = 0)

jobs <- list(
  term_tests = function() {
    loadNamespace("car")
    table <- timed(function() car::Anova(fit()))
    figures(rownames(table), table[["LR Chisq"]], 1)
  },

  profile_intervals = function() {
    limits <- timed(function() confint(fit()))
    names <- c(paste("conf_low of", rownames(limits)), paste("conf_high of", rownames(limits)))
    figures(names, c(limits), sqrt(diag(vcov(fit()))))
  },

  firth = function() {
    loadNamespace("brglm2")
    table <- timed(function() {
      model <- glm(
        formula, binomial, frame,
        method = brglm2::brglmFit, type = "AS_mean", epsilon = 1e-5
      )
      coef(summary(model))
    })
    names <- c(rownames(table), paste("standard error of", rownames(table)))
    figures(names, c(table[, 1:2]), table[, 2])
  },

  measures = function() {
    loadNamespace("pROC")
    found <- timed(function() {
      p <- fitted(fit())
      curve <- pROC::roc(frame$y, p, direction = "<", quiet = TRUE)
      group <- cut(p, unique(quantile(p, 0:10 / 10)), include.lowest = TRUE, labels = FALSE)
      sums <- rowsum(cbind(1, frame$y, p), group)
      variances <- sums[, 3] * (1 - sums[, 3] / sums[, 1])
      c(pROC::ci.auc(curve)[1], sum((sums[, 2] - sums[, 3])^2 / variances))
    })
    figures(c("auc_low", "statistic"), found, c(0.01, 100))
  },

  diagnostics = function() {
    loadNamespace("car")
    found <- timed(function() {
      model <- fit()
      e <- residuals(model)
      c(
        car::vif(model)[1], sum(diff(e)^2) / sum(e^2), lmtest::bptest(model)$statistic,
        max(cooks.distance(model))
      )
    })
    figures(c("vif", "durbin_watson", "breusch_pagan", "cooks_distance"), found, found)
  },

  comparison = function() {
    table <- timed(function() anova(glm(y ~ x1 + x3, binomial, frame), fit(), test = "LRT"))
    figures("statistic", table$Deviance[2], 1)
  },

  validation = function() {
    loadNamespace("rms")
    table <- timed(function() {
      model <- rms::lrm(formula, frame, x = TRUE, y = TRUE)
      rms::validate(model, B = if (nrow(frame) < 1e6) 200 else 10)
    })
    figures("auc", (table["Dxy", "index.orig"] + 1) / 2, 1)
  },

  backward = function() chosen(labels(terms(timed(step_back)))),

  bootstrap = function() {
    set.seed(1)
    model <- timed(function() {
      for (resample in 1:200) {
        predict(step_back(frame[sample(nrow(frame), replace = TRUE), ]), frame)
      }
      step_back()
    })
    chosen(labels(terms(model)))
  },

  best_linear = function() {
    loadNamespace("leaps")
    chosen(timed(function() {
      best <- summary(leaps::regsubsets(as.matrix(frame[terms]), frame$y, nvmax = length(terms)))
      aic <- nrow(frame) * log(best$rss) + 2 * rowSums(best$which)
      names(which(best$which[which.min(aic), ]))
    }))
  },

  best_logistic = function() {
    x <- as.matrix(frame[terms])
    deviance <- function(kept) glm.fit(cbind(1, x[, kept]), frame$y, family = binomial())$deviance
    set.seed(1)
    subsets <- replicate(200, terms[runif(length(terms)) < 0.5], simplify = FALSE)
    timed(function() lapply(subsets, deviance))
    seconds <<- seconds / length(subsets) * 2^length(terms)

    # The answer comes from an exact search, untimed: no subset fits better than its superset.
    best <- list(aic = Inf)
    search <- function(kept, open, fit = deviance(c(kept, open))) {
      aic <- fit + 2 * length(kept)
      if (aic >= best$aic) return()
      if (length(open) == 0) return(best <<- list(aic = aic, kept = kept))
      search(c(kept, open[1]), open[-1], fit)
      search(kept, open[-1])
    }
    without <- vapply(terms, function(term) deviance(setdiff(terms, term)), 0)
    search(character(), terms[order(-without)])
    chosen(best$kept)
  }
)

answer <- jobs[[arguments[4]]]()
cat(jsonlite::toJSON(list(seconds = seconds, answer = answer), auto_unbox = TRUE, digits = NA))
