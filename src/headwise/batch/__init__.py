"""Whole trees of videos and photos, on all cores or a cluster, resumable after a kill."""
