# Writes the synthetic table ../data/clinic.csv, and R's own longley data.
set.seed(20)
n <- 160
d <- data.frame(
  age = round(runif(n, 20, 80)),
  dose = round(rlnorm(n, 1, 0.5), 2),
  arm = sample(c("a", "b", "c"), n, TRUE),
  sex = sample(c("f", "m"), n, TRUE),
  ward = sample(sprintf("w%d", 1:7), n, TRUE),
  smoker = rbinom(n, 1, 0.4),
  grade = sample(c(2, 5, 10), n, TRUE),
  site = sample(sprintf("s%02d", 1:14), n, TRUE),
  precision = round(runif(n, 0.2, 4), 1),
  copies = sample(0:4, n, TRUE, c(1, 4, 3, 2, 1)),
  tries = sample(1:12, n, TRUE)
)
d$mass <- round(50 + 0.3 * d$age + 6 * (d$sex == "m") + rnorm(n, 0, 7), 1)
signal <- with(d, 0.035 * (age - 50) + 0.9 * log(dose) - 1 + c(a = 0, b = 0.8, c = -0.5)[arm] +
  0.6 * smoker + 0.02 * (age - 50) * (sex == "m"))
d$score <- round(100 + 5 * signal + rnorm(n, 0, 2 + d$dose), 1)
d$cured <- rbinom(n, 1, plogis(signal))
d$hits <- rbinom(n, d$tries, plogis(signal + rnorm(n, 0, 0.4)))
d$hit_rate <- d$hits / d$tries
d$cover <- round(plogis(signal + rnorm(n, 0, 0.8)), 3)
d$relapse <- d$cured * (d$ward != "w3") # none in one ward: quasi-complete separation
d$older <- as.integer(d$age + d$mass > 120) # complete separation by a combination
d$mass[c(5, 17, 90)] <- NA
write.csv(d, "../data/clinic.csv", row.names = FALSE, quote = FALSE, na = "")
write.csv(longley, "../data/longley.csv", row.names = FALSE, quote = FALSE)
