"""Forecasts, their intervals and backtests."""
