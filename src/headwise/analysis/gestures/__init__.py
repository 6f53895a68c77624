"""Nods, shakes and tilts."""
