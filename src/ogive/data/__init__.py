"""Responses, keys, and the readers that make them. Input is validated here, once."""
