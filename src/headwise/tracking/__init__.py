"""Following heads through video."""
