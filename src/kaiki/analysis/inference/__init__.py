"""Standard errors, tests and intervals, of the coefficients and of the model as a whole."""
