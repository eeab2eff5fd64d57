"""Compiled loops. Callers check the arguments."""
