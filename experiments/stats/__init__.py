"""Arrays in, numbers out: no sentences, no tables and no files. docs/methods.md explains the methods."""
