"""What a pattern is, or becomes."""
