"""Estimates of the error on new rows."""
