"""Features of the windows of a signal."""
