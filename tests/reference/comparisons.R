# Writes comparisons.json: anova() of two nested models, on the rows of the larger.
source("common.R")

compare <- function(case) {
  model <- as_r_model(case)
  smaller <- fit_model(model, as_r_model(modifyList(case, list(formula = case$options$smaller)))$formula)
  larger <- fit_model(model)
  test <- anova(smaller, larger, test = if (has_trials(larger)) "Chisq" else "F")
  case$smaller <- case$options$smaller
  case$options$smaller <- NULL
  case$expected <- list(
    statistic = test[2, ncol(test) - 1], df = test$Df[2], p_value = test[2, ncol(test)],
    models = lapply(list(smaller, larger), function(fit) {
      list(df_residual = df.residual(fit), deviance = deviance(fit), aic = AIC(fit), bic = BIC(fit))
    })
  )
  if (has_trials(larger)) case$expected$statistic <- test$Deviance[2]
  case
}

write_cases(lapply(list(
  case("clinic", "score ~ age * arm + mass", smaller = "score ~ age"),
  case("clinic", "score ~ factor(grade) + age", smaller = "score ~ grade + age", weights = "precision"),
  case("clinic", "score ~ age + dose", smaller = "score ~ 0 + I(age + dose)"),
  case("clinic", "score ~ 0 + arm + age", smaller = "score ~ age"),
  case("clinic", "cured ~ age + ward + mass", smaller = "cured ~ 1", counts = "copies"),
  case("clinic", "hits ~ age * sex + dose", smaller = "hits ~ age + sex", trials = "tries"),
  case("clinic", "cover ~ age + arm + dose", smaller = "cover ~ age", family = "logistic")
), compare), "comparisons.json")
