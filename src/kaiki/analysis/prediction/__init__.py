"""Predictions for new rows, and how well they can be expected to do."""
