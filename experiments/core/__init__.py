"""What every layer shares: the five types, the run keys and the limits."""
