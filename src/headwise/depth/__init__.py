"""Fitting a face shape to depth, and reading depth with the networks."""
