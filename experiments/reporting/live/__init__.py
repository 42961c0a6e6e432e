"""Showing sweeps while they run, and the list of past ones."""
