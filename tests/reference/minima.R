# Writes minima.json: small, nearly separated tables on which Firth's penalised deviance has several
# minima. The estimates, tests and limits are the best of many random starts.
source("common.R")
SEEDS <- c(1, 10, 27, 43, 68, 69, 82, 97, 115)
STARTS <- 150
CRITICAL <- qchisq(0.95, 1)

small_table <- function(seed) {
  set.seed(seed)
  n <- sample(10:40, 1)
  x <- round(replicate(sample(2:4, 1), if (runif(1) < 0.7) rnorm(n) else exp(rnorm(n))), 2)
  logits <- drop(scale(x, scale = FALSE) %*% rnorm(ncol(x))) * sample(c(3, 10, 1000), 1)
  data.frame(x, y = as.numeric(logits > rlogis(n)))
}

analyse_minima <- function(seed) {
  table <- small_table(seed)
  x <- model.matrix(y ~ ., table)
  y <- table$y
  rooted <- function(z) qr(x * sqrt(dlogis(z)), LAPACK = TRUE)
  loss <- function(b) {
    z <- drop(x %*% b)
    -2 * sum(plogis(z * (2 * y - 1), log.p = TRUE)) - 2 * sum(log(abs(diag(rooted(z)$qr)) + 1e-300))
  }
  gradient <- function(b) {
    z <- drop(x %*% b)
    -2 * drop(crossprod(x, y - plogis(z) + rowSums(qr.Q(rooted(z))^2) * (0.5 - plogis(z))))
  }
  # From `start`, with the `held` coefficients at `value`.
  descend <- function(start, held = integer(), value = 0, reltol = 0) {
    free <- setdiff(seq_along(start), held)
    whole <- function(u) replace(replace(start, free, u), held, value)
    found <- optim(start[free], function(u) loss(whole(u)), function(u) gradient(whole(u))[free],
                   method = "BFGS", control = list(reltol = reltol, maxit = 2000))
    list(point = whole(found$par), value = found$value)
  }
  lowest <- function(near, held = integer(), value = 0) {
    scattered <- function(size) near * runif(1, 0, 4) + rnorm(length(near)) * size
    starts <- c(list(near), lapply(exp(runif(STARTS, -1, 3)), scattered))
    found <- lapply(starts, descend, held, value, 1e-7)
    descend(found[[which.min(sapply(found, `[[`, "value"))]]$point, held, value)
  }
  best <- lowest(descend(numeric(ncol(x)))$point)
  rise <- function(held) lowest(best$point, held)$value - best$value

  # Follow one minimum outwards to the critical rise, and go on while another is lower there.
  limit <- function(j, side) {
    point <- best$point
    repeat {
      while ((found <- descend(point, j, point[j] + side * 0.25))$value < best$value + CRITICAL) {
        point <- found$point
      }
      gap <- function(value) descend(point, j, value)$value - best$value - CRITICAL
      value <- uniroot(gap, sort(point[j] + c(0, side * 0.25)), tol = 1e-11)$root
      other <- lowest(point, j, value)
      if (other$value > best$value + CRITICAL - 1e-6) return(value)
      point <- other$point
    }
  }
  columns <- seq_len(ncol(x))
  statistics <- sapply(columns, rise)
  list(formula = "y ~ .", seed = seed, table = as.list(table), expected = list(
    coefficients = data.frame(
      estimate = best$point, statistic = sign(best$point) * sqrt(statistics),
      conf_low = sapply(columns, limit, -1), conf_high = sapply(columns, limit, 1)
    ),
    term_tests = data.frame(statistic = statistics[-1]),
    summary = list(statistic = rise(columns[-1]))
  ))
}

write_cases(lapply(SEEDS, analyse_minima), "minima.json")
