"""From a plan to stored results: the grid or the search, the workers, and the store."""
