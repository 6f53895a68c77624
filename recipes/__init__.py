"""How the shipped models are made. For maintainers: this is not in the wheel."""
