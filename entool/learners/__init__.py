"""The kinds of single model."""
