"""Kinds that wrap one other model."""
