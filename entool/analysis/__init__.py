"""Judging and explaining a model."""
