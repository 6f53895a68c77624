"""Results as tables, pictures, pages and packets."""
