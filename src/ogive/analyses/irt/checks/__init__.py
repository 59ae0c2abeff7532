"""Does the model hold? Checks of a calibration against the answers that it was fitted to."""
