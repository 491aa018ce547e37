# Writes hard.json: aliased columns, empty cells, rounded shares and quasi-complete separation.
source("common.R")
TIGHT$epsilon <- 1e-9 # glm's rank test takes a thousandth of this, and must see the aliases

analyse <- function(case) {
  model <- as_r_model(case)
  fit <- suppressWarnings(fit_model(model))
  table <- wald_table(coef(fit), sqrt(diag(vcov(fit))), if (is_linear(fit)) df.residual(fit) else Inf, 0.05)
  # R stops somewhere on the way to infinity, with an enormous standard error.
  table$status <- ifelse(is.na(table$estimate), "aliased", ifelse(table$std_error > 1000, "separated", "estimated"))
  table[table$status != "estimated", 2:7] <- NA
  tests <- suppressWarnings(suppressMessages(car::Anova(fit)))[attr(terms(fit), "term.labels"), ]
  statistic <- tests[[if (is_linear(fit)) "F value" else "LR Chisq"]]
  case$expected <- list(
    coefficients = table,
    term_tests = data.frame(name = rownames(tests), statistic = ifelse(tests$Df > 0, statistic, NA), df = tests$Df),
    summary = list(df_residual = df.residual(fit), aic = AIC(fit), bic = BIC(fit))
  )
  case
}

write_cases(lapply(list(
  case("clinic", "score ~ age + dose + I(age - 2 * dose) + arm"),
  case("clinic", "cured ~ I(age - 2 * dose) + age + arm + dose + smoker"),
  case("clinic", "score ~ grade + factor(grade) + I(0 * age + 3) + dose"),
  case("clinic", "score ~ arm:sex + dose", weights = "precision"),
  case("mtcars", "mpg ~ factor(cyl) * factor(gear) + wt"),
  case("clinic", "cover ~ age + arm", trials = "tries"), # shares that are no whole number of events
  case("clinic", "relapse ~ age + ward + log(dose)"),
  case("clinic", "relapse ~ age + ward", reference = list(ward = "w3")),
  case("birthwt", "low ~ age + factor(ptl) + factor(ftv)"),
  case("birthwt", "low ~ race * ht + smoke * ui + lwt")
), analyse), "hard.json")
