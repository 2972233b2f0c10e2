"""Temporal alignment: the stages again, with time added to registration."""
