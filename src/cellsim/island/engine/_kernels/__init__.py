"""The compiled tick, and the storage and random streams under it."""
