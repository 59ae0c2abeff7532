"""Numerical optimisation over many small blocks of parameters. Nothing here knows what the blocks stand for.

Throughout, `values` is an array of blocks x parameters, and a loss is a sum with one term for each block.
"""
