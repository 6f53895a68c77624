"""Pictures, videos, depth maps, model files and pose tables, in and out."""
