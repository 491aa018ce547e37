# R's side of the jobs: jobs.R CSV FORMULA FAMILY JOB
# Prints the seconds that JOB took and its answer: each figure's value and scale.

arguments <- commandArgs(trailingOnly = TRUE)
frame <- data.table::fread(arguments[1], stringsAsFactors = TRUE, data.table = FALSE)
formula <- as.formula(arguments[2])
terms <- labels(terms(formula))
linear <- arguments[3] == "linear"

# Runs `work`, twice if it is quick, since a first call also loads and compiles code.
timed <- function(work) {
  seconds <<- system.time(result <- work())[["elapsed"]]
  if (seconds < 2) seconds <<- min(seconds, system.time(work())[["elapsed"]])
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
