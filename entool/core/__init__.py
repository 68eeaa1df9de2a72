"""Model, the registry of kinds, the input gate, train and predict."""
