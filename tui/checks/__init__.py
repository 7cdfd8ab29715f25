"""Findings about a catalog."""
