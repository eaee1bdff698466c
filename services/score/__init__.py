"""Decides what runs next, makes results, and sweeps up lost work."""
