"""Where heads point: away, into named zones, and at each other. This is not gaze."""
