"""Counts in, parameters and covariance out."""
