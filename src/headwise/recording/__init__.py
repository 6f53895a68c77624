"""A whole source as one table, and the one loop over its frames."""
