"""A study written up as one HTML file."""
