"""One sweep from its plan to its published folder, and what the commands share."""
