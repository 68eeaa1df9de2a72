"""Filling the gaps in a signal."""
