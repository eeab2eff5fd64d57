"""The island ecosystem."""
