"""The Results page: the curve of a config key, as its points land."""
