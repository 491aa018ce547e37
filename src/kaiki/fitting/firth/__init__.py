"""Firth's penalised likelihood for the logit link, whose estimates are always finite."""
