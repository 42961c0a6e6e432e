"""A user's Python function as an objective."""
