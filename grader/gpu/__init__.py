"""Device checks without a GPU."""
