"""The claims of the two articles from which the project grew, and the experiments that test them."""
