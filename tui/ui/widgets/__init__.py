"""Widgets that draw only the lines in view, so their cost does not grow with the data."""
