"""The types that every layer shares, the run keys and the limits. This folder imports no other."""
