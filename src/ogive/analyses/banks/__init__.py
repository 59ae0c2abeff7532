"""Item banks: calibrated items, their files, and scoring people against them."""
