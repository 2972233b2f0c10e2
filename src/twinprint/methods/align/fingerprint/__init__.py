"""What is stored of an original, and the keys that are derived from it."""
