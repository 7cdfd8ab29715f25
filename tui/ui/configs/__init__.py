"""The Configs page: the tree, and what is shown beside it."""
