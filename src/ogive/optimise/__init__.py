"""Numerical optimisation over blocks of parameters. Nothing here knows what an item or an ability is."""
