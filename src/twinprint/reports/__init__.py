"""Results in the forms that people pass on: CSV, and one HTML file with the pictures inside."""
