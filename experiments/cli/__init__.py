"""The commands: their arguments, their messages and their exit statuses."""
