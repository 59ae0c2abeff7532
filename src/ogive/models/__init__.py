"""Item models: the probability of each category, given ability."""
