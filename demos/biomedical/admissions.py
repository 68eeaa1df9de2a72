"""SIMULATED monthly hospital admissions: a dated, seasonal forecast from five years, beside repeating the last year."""

import numpy as np
import pandas as pd
from _figure import panels, seeds, show, spread, tally

import entool as et

months = pd.date_range("2015-01-01", periods=96, freq="MS", name="month")


def simulate(rng):
    """A level that drifts and wanders, a winter peak of random height, and Poisson noise."""
    level = np.cumsum(rng.normal(rng.normal(0, 0.002), 0.01, len(months)))
    season = rng.uniform(0.1, 0.3) * np.cos(2 * np.pi * (months.month - 1) / 12)
    return pd.Series(rng.poisson(200 * np.exp(level + season)), months, name="admissions")


samples = seeds(20)
forecast_ax, errors_ax, coverage_ax = panels("a simulated hospital", *[f"backtests of {len(samples)} hospitals"] * 2)
print("The series are simulated.")

errors, coverage = {"forecast": [], "last year": [], "last month": []}, {1: [], 6: [], 12: []}
for seed in samples:
    admissions = simulate(np.random.default_rng(seed))
    model = et.train_forecaster(admissions[:60], horizon=12, seed=seed)  # the dates suggest the period
    tested = et.backtest(model, admissions, 12)
    for values, rmse in zip(errors.values(), (tested.rmse, tested.seasonal_naive_rmse, tested.naive_rmse), strict=True):
        values.append(rmse.mean())
    for step, shares in coverage.items():
        shares.append(tested.coverage[step - 1])
    if seed == samples[0]:
        print(et.forecast_frame(model, 12).round(), tested, sep="\n\n", end="\n\n")
        et.plot_forecast(model, 12, truth=admissions[60:], ax=forecast_ax)

spread(errors_ax, errors, "RMSE")
spread(coverage_ax, {f"month {step}": own for step, own in coverage.items()}, "share within the 90% interval")
coverage_ax.axvline(0.9, color="grey", linewidth=0.8)
tally("The forecast beats repeating the last year", np.less(errors["forecast"], errors["last year"]), "hospitals")
show()
