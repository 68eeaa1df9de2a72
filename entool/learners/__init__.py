"""One module for each kind of single model."""
