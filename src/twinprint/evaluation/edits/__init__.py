"""The edits that people make to pictures and videos, each with the truth of what it did."""
