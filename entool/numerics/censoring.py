"""Weights that make the rows whose outcome at a time is known stand for all.

Graf, Schmoor, Sauerbrei and Schumacher (1999), Statistics in Medicine 18, 2529. They assume that censoring does not
depend on the inputs. A row that is censored at the very time is known to be free of the event then, so that a
follow-up that ends at five years for all can still be judged at five years.
"""

from __future__ import annotations

import numpy as np

from entool.numerics.risk_sets import RiskSets
from entool.numerics.statistics import reciprocal


class Censoring:
    """That of one sample. y is (..., 2), with the time and the event. `times` are evenly spaced, and follow 0."""

    def __init__(self, y: np.ndarray, weights: np.ndarray, times: np.ndarray) -> None:
        self._followed, self._times = RiskSets(y[:, 0], y[:, 1]).uncensored(weights), times
        self.n_reached = int(np.count_nonzero(self._followed.before(times)))
        # The trapezoid rule, over the times that anybody could reach. At time 0 there is no error.
        self._shares = np.clip(self.n_reached - 0.5 - np.arange(len(times)), 0, 1) / (self.n_reached or np.nan)

    @staticmethod
    def event_free(y: np.ndarray, times: np.ndarray) -> np.ndarray:
        """(..., times): whether the row is known to be."""
        return np.where(y[..., 1:] > 0, y[..., :1] > times, y[..., :1] >= times)

    def weights_at(self, y: np.ndarray, times: np.ndarray) -> np.ndarray:
        """(..., times): one over the chance of being followed up to the event or the time; 0 if censored before."""
        at_times = reciprocal(self._followed.before(times))
        at_events = y[..., 1:] * reciprocal(self._followed.before(y[..., :1]))
        return np.where(self.event_free(y, times), at_times, at_events * (at_times > 0))

    def weights_over_time(self, y: np.ndarray) -> np.ndarray:
        """For the mean of a squared error over time."""
        return self._shares * self.weights_at(y, self._times)
