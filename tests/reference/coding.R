# Writes coding.json: model.matrix for random formulas. A column is kept as one weighted sum.
source("common.R")
set.seed(3)
data <- read_data("clinic")[c("score", "age", "dose", "arm", "sex", "grade", "ward")]
ATOMS <- c("age", "dose", "arm", "sex", "factor(grade)", "log(dose)", "I(age^2)", "ward")

expression <- function(depth) {
  if (depth == 0 || runif(1) < 0.15) return(sample(ATOMS, 1, prob = c(3, 2, 3, 3, 2, 1, 1, 1)))
  a <- expression(depth - 1)
  b <- expression(depth - 1)
  if (a == b) return(a) # kaiki refuses (x + x)^2, as it does x^2
  switch(sample(7, 1, prob = c(5, 2, 2, 1, 1, 1, 1)),
    paste(a, "+", b), paste0(a, ":", b), paste(a, "*", b), sprintf("(%s):(%s)", a, b),
    sprintf("(%s) * (%s)", a, b), sprintf("(%s + %s)^%d", a, b, sample(2:3, 1)), sprintf("%s + %s - %s", a, b, expression(1))
  )
}

# Whether a product repeats a term, as x * x does. kaiki refuses that too.
has_square <- function(node) {
  if (!is.call(node)) return(FALSE)
  operator <- node[[1]]
  operands <- function(part) if (is.call(part) && part[[1]] == operator) c(operands(part[[2]]), part[[3]]) else list(part)
  if (as.character(operator) %in% c("*", ":")) {
    labels <- lapply(operands(node), function(part) attr(terms(as.formula(call("~", part))), "term.labels"))
    if (anyDuplicated(unlist(labels[lengths(labels) == 1]))) return(TRUE)
  }
  any(vapply(as.list(node)[-1], has_square, TRUE))
}

code <- function(text) {
  described <- terms(as.formula(text), data = data)
  x <- model.matrix(described, data)
  list(formula = text, terms = I(attr(described, "term.labels")), columns = I(colnames(x)),
       sums = I(drop(sqrt(seq_len(nrow(x))) %*% unname(x))))
}

cases <- lapply(c(
  "score ~ .", "score ~ . - ward - age + arm:age", "score ~ (. - ward - grade)^2", "score ~ 0 + arm:sex",
  "score ~ arm:sex", "score ~ 0 + age + arm:age + sex", "score ~ -1 + age:arm + age:sex", "score ~ 0 + age + 1",
  "score ~ age - 0", "score ~ arm:age + arm:sex", "score ~ 1", "score ~ I(-age^2 + 2^-dose/3 - (age - dose))"
), code)
while (length(cases) < 130) {
  text <- paste("score ~", sprintf(sample(c("%s", "%s", "0 + %s", "%s - 1"), 1), expression(sample(2:3, 1))))
  found <- code(text)
  if (length(found$terms) > 1 && length(found$columns) <= 24 && !has_square(str2lang(text))) cases <- c(cases, list(found))
}
write_cases(cases, "coding.json")
