"""Sums of terms that a stepwise search selects."""
