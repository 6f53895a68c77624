"""Drawings, annotated videos and pages."""
