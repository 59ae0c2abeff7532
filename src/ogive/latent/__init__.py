"""Models whose ability is not observed: the EM algorithm, its standard errors, and the integration that they need."""
