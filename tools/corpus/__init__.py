"""Checks against Golly, too slow or too dependent on it for the test suite."""
