"""Fuzz targets for our readers. Each has `SEEDS` and `check(data)`."""
