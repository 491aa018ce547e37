"""Checks of a fit against its own rows: residuals, assumptions, influence and calibration."""
