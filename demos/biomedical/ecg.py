"""A real ECG (record 208 of the MIT-BIH Arrhythmia Database, as sleepecg ships it): a forecast, gaps and beats."""

import numpy as np
import pandas as pd
from _figure import panels, seeds, show, spread, tally
from scipy.signal import decimate
from sleepecg import detect_heartbeats, get_toy_ecg

import entool as et

STRETCH, TRAINING, STEPS = 2400, 1600, 20  # samples, at 90 a second
QRS = 4  # samples to each side of an R peak: a complex lasts about 0.1 s

recording, fs = get_toy_ecg()
whole, peaks = decimate(recording, 4), detect_heartbeats(recording, fs)
stretches = len(whole) // STRETCH
samples = seeds(stretches)[:stretches]
titles = (
    "a median origin of the first stretch",
    "a bad one: a tenth are worse",
    f"the 90% band, in {len(samples)} stretches",
)
median_ax, bad_ax, coverage_ax, backtest_ax, gap_ax, errors_ax, naive_ax, beats_ax = panels(
    *titles,
    "all origins of the first stretch",
    "its first gap",
    "gaps that start at R peaks",
    "forecasts, stretch by stretch",
    "cleaned beats",
    columns=4,
    width=4.4,
)

coverage = {"all values": [], "near an R peak": [], "elsewhere": [], "whole paths": []}
gaps, over_naive = {"fill_gaps": [], "straight lines": []}, []
for seed in samples:
    start = seed % stretches * STRETCH
    ecg, beats = pd.Series(whole[start : start + STRETCH], name="ECG (mV)"), peaks // 4 - start
    model = et.train_forecaster(ecg[:TRAINING], STEPS, seed=seed)
    tested = et.backtest(model, ecg, STEPS)
    inside = (tested.low <= tested.truth) & (tested.truth <= tested.high)
    near = np.isin(tested.origins[:, None] + np.arange(STEPS), beats[:, None] + np.arange(-QRS, QRS + 1))
    for values, held in zip(coverage.values(), (inside, inside[near], inside[~near], inside.all(axis=1)), strict=True):
        values.append(held.mean())
    over_naive.append(np.mean(tested.rmse / tested.naive_rmse))

    starts = beats[(beats >= 200) & (beats < STRETCH - 200)][::4]
    hidden = np.isin(np.arange(STRETCH), starts[:, None] + np.arange(8))
    gappy = ecg.mask(hidden)
    filled = et.fill_gaps(gappy, seed=seed)
    for values, guess in zip(gaps.values(), (filled, gappy.interpolate()), strict=True):
        values.append(np.sqrt(np.mean((guess - ecg)[hidden] ** 2)))

    if seed == samples[0]:
        print(model, tested, sep="\n\n", end="\n\n")
        # From the best origin to the worst: by the steps outside the band, and then by the error.
        ranked = tested.origins[np.lexsort([np.square(tested.errors).mean(axis=1), (~inside).sum(axis=1)])]
        for ax, share in (median_ax, 0.5), (bad_ax, 0.9):
            origin = ranked[int(share * len(ranked))]
            et.plot_forecast(model, STEPS, ecg[:origin], truth=ecg[origin:], ax=ax)
        around = slice(starts[0] - 60, starts[0] + 60)
        et.plot_backtest(tested, ax=backtest_ax)
        et.plot_gaps(gappy[around], filled[around], truth=ecg[around], ax=gap_ax)

print(f"The RMSE is {min(over_naive):.2f} to {max(over_naive):.2f} times that of repeating the last value.")
naive_ax.bar([1 + seed % stretches for seed in samples], over_naive, color="C5")
naive_ax.axhline(1, color="grey", linewidth=0.8)
naive_ax.set(xlabel="stretch", ylabel="RMSE over the last value's")
tally("The forecast is the better one", np.less(over_naive, 1), "stretches")
spread(coverage_ax, coverage, "share within the band")
coverage_ax.axvline(0.9, color="grey", linewidth=0.8)
print("The band is made for single values, on average. It is too narrow at beats, and does not hold whole paths.")
spread(errors_ax, gaps, "RMSE (mV)")
tally("fill_gaps beats straight lines", np.less(*gaps.values()), "stretches")

rr = np.diff(peaks) / fs
normal = et.clean_beats(rr)
raw_rmssd, rmssd = 1000 * np.sqrt(np.mean(np.diff(rr) ** 2)), et.hrv_features(normal)["rmssd"][0]
print(f"Masking {normal.mask.sum()} of {len(rr)} intervals takes the RMSSD from {raw_rmssd:.0f} to {rmssd:.0f} ms.")
for label, chosen, marker in ("kept", ~normal.mask, "."), ("masked", normal.mask, "x"):
    beats_ax.plot(peaks[1:][chosen] / fs, rr[chosen], marker, markersize=4, label=label)
beats_ax.set(xlabel="time (s)", ylabel="beat interval (s)", yscale="log")
beats_ax.yaxis.set_major_formatter("{x:g}")
beats_ax.set_yticks([0.25, 0.5, 1, 2, 4])
beats_ax.minorticks_off()
beats_ax.legend()
show()
