"""A real ECG (record 208 of the MIT-BIH Arrhythmia Database, as sleepecg ships it): a forecast, gaps and beats."""

import numpy as np
import pandas as pd
from _figure import panels, show
from scipy.signal import decimate
from sleepecg import detect_heartbeats, get_toy_ecg

import entool as et

recording, fs = get_toy_ecg()
ecg = pd.Series(decimate(recording, 4)[:2400], name="ECG (mV)")  # 90 samples a second

model = et.train_forecaster(ecg[:1600], 20, seed=0)
tested = et.backtest(model, ecg, 20)
print(model, tested, sep="\n\n")

peaks = detect_heartbeats(recording, fs)
beats = peaks // 4
hidden = np.isin(np.arange(len(ecg)), beats[4:40:4, None] + np.arange(8))
gappy = ecg.mask(hidden)
filled = et.fill_gaps(gappy, seed=0)
gap_rmse, lines_rmse = (np.sqrt(np.mean((guess - ecg)[hidden] ** 2)) for guess in (filled, gappy.interpolate()))
print(f"\nIn nine gaps that start at R peaks, the RMSE is {gap_rmse:.3f} mV; of straight lines, {lines_rmse:.3f}.")

rr = np.diff(peaks) / fs
normal = et.clean_beats(rr)
raw_rmssd, rmssd = 1000 * np.sqrt(np.mean(np.diff(rr) ** 2)), et.hrv_features(normal)["rmssd"][0]
print(f"Masking {normal.mask.sum()} of {len(rr)} intervals takes the RMSSD from {raw_rmssd:.0f} to {rmssd:.0f} ms.")

forecast_ax, backtest_ax, gap_ax, beats_ax = panels(
    "a forecast", "from every later origin", "a filled gap", "cleaned beats", columns=2
)
origin, around = beats[beats > 1700][0] + 1, slice(beats[8] - 60, beats[8] + 60)
et.plot_forecast(model, 30, ecg[:origin], truth=ecg[origin:], ax=forecast_ax)
et.plot_backtest(tested, ax=backtest_ax)
et.plot_gaps(gappy[around], filled[around], truth=ecg[around], ax=gap_ax)
for label, chosen, marker in ("kept", ~normal.mask, "."), ("masked", normal.mask, "x"):
    beats_ax.plot(peaks[1:][chosen] / fs, rr[chosen], marker, markersize=4, label=label)
beats_ax.set(xlabel="time (s)", ylabel="beat interval (s)", yscale="log")
beats_ax.yaxis.set_major_formatter("{x:g}")
beats_ax.set_yticks([0.25, 0.5, 1, 2, 4])
beats_ax.minorticks_off()
beats_ax.legend()
show()
