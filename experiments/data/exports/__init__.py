"""Tables of runs as other tools export them: which columns are what, and which rows are finished runs."""
