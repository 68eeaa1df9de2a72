"""SIMULATED EEG of 40 patients, classified by recording. Splitting by window instead of by patient flatters."""

import warnings

import numpy as np
from _figure import panels, show, spread
from scipy.signal import lfilter

import entool as et

FS, rng = 100, np.random.default_rng(0)


def rhythm(frequency):
    noise = lfilter([1], [1, -2 * 0.97 * np.cos(2 * np.pi * frequency / FS), 0.97**2], rng.normal(size=40 * FS))
    return noise / noise.std()


def simulate(ill):
    """Everyone has a signature of their own. The illness slows the alpha rhythm, and adds theta."""
    parts = [rhythm(rng.normal(10 - 0.9 * ill, 0.7)), (0.6 + 0.3 * ill) * rhythm(6), rhythm(rng.uniform(15, 30))]
    return rng.lognormal(0, 0.3, 3) @ parts + 0.5 * rng.normal(size=40 * FS)


diagnosis = np.array(["healthy", "ill"] * 20)
recordings = [simulate(label == "ill") for label in diagnosis]
windows = et.window_features(recordings, FS, window=4)
patient, y = windows.recording, diagnosis[windows.recording]
print("The signals are simulated.", windows, sep="\n")

kinds = [et.lda(), et.rbf(widths="one"), et.extra_trees()]
model = et.crosstrain(windows, y, kinds, groups=patient, seed=0)
_, pooled = et.pool_windows(et.out_of_train(model), patient)
new_diagnosis = np.tile(diagnosis, 3)
new = et.window_features([simulate(label == "ill") for label in new_diagnosis], FS, window=4)
with warnings.catch_warnings(record=True, action="always") as caught:
    by_window = et.generalization_error(et.crosstrain(windows, y, kinds, seed=0))
print("Without groups, entool warns:", *(warning.message for warning in caught))
accuracy = {
    "estimate, split by window": by_window.metrics["accuracy"],
    "estimate, split by patient": et.generalization_error(model).metrics["accuracy"],
    "120 new patients": np.mean(et.predict(model, new) == new_diagnosis[new.recording]),
}
print(f"Pooled by recording, {np.mean(model.classes[pooled.argmax(axis=1)] == diagnosis):.0%} are right.")

signals_ax, accuracy_ax, pooled_ax = panels("simulated signals", "single windows", "held-out patients")
for at in 0, 1:
    signals_ax.plot(np.arange(2 * FS) / FS, recordings[at][: 2 * FS] - 10 * at, linewidth=0.8, label=diagnosis[at])
    pooled_ax.plot(np.arange(at, 40, 2), pooled[at::2, 1], "ox"[at], label=diagnosis[at])
signals_ax.set(xlabel="seconds", yticks=[], ylim=(-16, 9))
signals_ax.legend(ncols=2)
spread(accuracy_ax, {name: [value] for name, value in accuracy.items()}, "accuracy")
pooled_ax.axhline(0.5, color="grey", linestyle=":")
pooled_ax.set(xlabel="patient", ylabel="pooled probability of 'ill'", ylim=(0, 1.15))
pooled_ax.legend(ncols=2, loc="upper center")
show()
