"""One picture to its heads: detect, refine, verify, and fuse with depth."""
