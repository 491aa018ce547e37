"""Estimates and their information, from a Sample."""
