"""Commands that fit the tables and models which `align` ships with. See docs/align.md."""
