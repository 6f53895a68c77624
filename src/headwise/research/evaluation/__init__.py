"""Scoring models on labelled data, and the papers' experiments."""
