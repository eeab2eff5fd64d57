"""The bit-sliced engine: a bit for each cell, and a vector of cells at a time."""
