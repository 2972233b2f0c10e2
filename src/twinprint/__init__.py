"""Find edited copies of pictures and videos."""
