"""Statistics in, sentences out: the findings of a report."""
