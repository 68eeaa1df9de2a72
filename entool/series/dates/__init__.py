"""Timestamps: where the rows of a series lie in time."""
