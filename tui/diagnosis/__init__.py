"""Log lines and results in; stages, point states, causes and metrics out."""
