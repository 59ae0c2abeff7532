"""Item response theory: calibration, item banks and scoring."""
