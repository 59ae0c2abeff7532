"""Calibration: from a user's answers and options to a `LatentModel`, its fit, and the `Calibration` that reports it."""
