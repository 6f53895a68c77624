"""Training, export and calibration of the detector and the pose network."""
