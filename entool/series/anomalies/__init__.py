"""Finding the stretches of a signal that are unlike the rest."""
