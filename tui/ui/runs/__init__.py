"""The Runs page, and the previews that start runs."""
