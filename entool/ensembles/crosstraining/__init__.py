"""Crosstraining: a mixed population on each of several partitions, of which the best are averaged."""
