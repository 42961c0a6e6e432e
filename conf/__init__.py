"""Hydra's configuration: the main file, recipes and studies. A package, so that it ships in the wheel."""
