"""The experiments of the published methods' papers."""
