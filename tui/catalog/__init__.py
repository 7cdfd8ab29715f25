"""What a checkout holds: masters, jobs, recipes, siblings and diffs."""
