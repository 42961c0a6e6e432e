"""search=bayes: a Gaussian process decides between a new configuration and another seed of an old one."""
