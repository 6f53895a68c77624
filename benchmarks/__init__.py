"""Time and memory, beside the peers. Run `make bench` on a quiet machine."""
