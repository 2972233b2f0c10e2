"""Indexes, and alignment in space and time."""
