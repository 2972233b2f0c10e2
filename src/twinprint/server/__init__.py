"""The HTTP API and the review page. Workers import parts of it, so nothing is imported here."""
