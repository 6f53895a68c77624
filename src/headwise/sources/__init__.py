"""Pictures, video, depth and cameras as checked frames."""
