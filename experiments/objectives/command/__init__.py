"""A program in any language as an objective: the command after `--`."""
