"""The pose table that every analysis takes, and how it is read from a file."""
