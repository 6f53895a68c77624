"""Finding faces in whole pictures."""
