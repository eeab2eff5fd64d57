"""Life-like cellular automata."""
