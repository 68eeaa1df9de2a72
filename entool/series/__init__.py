"""Forecasts, gaps and features of signals."""
