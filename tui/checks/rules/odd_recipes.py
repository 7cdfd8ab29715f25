"""A recipe that is the odd one out among its siblings."""
