"""Seasons and trends: their length, their shape, and the members that continue them."""
