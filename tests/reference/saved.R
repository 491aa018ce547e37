# Writes saved.json: what the model files in ../data must give, for as long as kaiki exists.
source("common.R")
data <- na.omit(read_data("clinic"))
new <- data.frame(age = c(25, 61, 90), dose = c(1.5, 4, 2.2), mass = c(60, 75.5, 81), grade = c(2, 10, 5),
                  arm = c("a", "c", "b"), ward = c("w7", "w1", "w4"))
center <- function(x) x - mean(data$age)

expect <- function(file, fit) {
  predicted <- predict(fit, new, se.fit = TRUE)
  df <- if (is_linear(fit)) df.residual(fit) else Inf
  figures <- predicted$fit + outer(qt(0.975, df) * c(predicted$se.fit), c(0, -1, 1))
  figures <- setNames(data.frame(family(fit)$linkinv(figures), row.names = NULL), c("prediction", "conf_low", "conf_high"))
  list(file = file, new = new, predictions = figures,
       coefficients = wald_table(coef(fit), sqrt(diag(vcov(fit))), df, 0.05))
}

model <- function(formula, kind) fit_model(list(formula = formula, data = transform(data, .w = 1), kind = kind))
write_cases(list(
  expect("linear_v1.json", model(log(score) ~ center(age) * arm + I(dose^2) + scale(mass) + ward, "linear")),
  expect("logistic_v1.json", model(cured ~ age + log(dose) * arm + sqrt(mass) + factor(grade), "binomial"))
), "saved.json")
