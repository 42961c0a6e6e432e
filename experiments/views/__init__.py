"""Plots, pages and terminal output. They draw what the analysis computed."""
