"""One file for each family of item models."""
