"""Measure methods: edit media into copies, look for them, and report what was found."""
