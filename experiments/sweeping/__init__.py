"""One sweep, from its plan to its published folder."""
