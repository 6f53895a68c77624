"""Our own networks: a detector and a pose network, on colour or on depth."""
