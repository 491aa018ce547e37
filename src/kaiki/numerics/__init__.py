"""Arithmetic that knows nothing of formulas, files or models."""
