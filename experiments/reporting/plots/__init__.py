"""The matplotlib figures of a report."""
