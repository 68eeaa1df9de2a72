"""Numbers that describe whole recordings."""
