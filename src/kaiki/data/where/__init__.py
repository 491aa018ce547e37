"""Choosing rows by a condition."""
