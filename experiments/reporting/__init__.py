"""Showing a report: in the terminal, as Markdown, as plots and as a page."""
