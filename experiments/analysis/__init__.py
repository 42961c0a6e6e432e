"""Tables of runs in, tables of results out: the summary, the comparisons and the shares of variance."""
