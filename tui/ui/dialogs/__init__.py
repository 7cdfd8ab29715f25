"""Screens that open over a page to ask something."""
