"""Plans, launches, tracks, cancels and re-runs jobs; keeps their records."""
