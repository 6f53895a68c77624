"""Training of the gesture network, on real and generated head motion."""
