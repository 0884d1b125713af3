"""Measurements for gpuprim's developers. Nothing here is installed or public."""
