"""Threads, deadlines, warnings, argument checks and printed tables. Nothing here knows statistics."""
