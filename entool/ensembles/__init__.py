"""Kinds that train and combine other models."""
