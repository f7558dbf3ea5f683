"""The ML backend: serving suggestions, training, and the jobs between them."""
