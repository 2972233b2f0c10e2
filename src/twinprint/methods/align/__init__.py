"""The default method: find a candidate, lay it over the query, and compare the pixels."""
