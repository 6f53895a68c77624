"""Data sets, synthesis, training and evaluation. Nothing that estimates imports this."""
