"""Rotations, cameras, crops and the proportions of a head."""
