"""The terminal UI, and the only package that imports Textual."""
