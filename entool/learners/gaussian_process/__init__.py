"""Radial basis networks, trained as Gaussian processes."""
