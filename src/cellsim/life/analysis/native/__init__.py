"""The compiled part of analysis: shapes, the proof of settling, and the stepper for soups."""
