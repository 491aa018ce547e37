"""Separation: rows that a model predicts perfectly, so that some estimates are infinite."""
