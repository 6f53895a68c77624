"""Rendered heads and depth scenes, for training and for tests."""
