"""The report's HTML page, with its templates, scripts and styles."""
