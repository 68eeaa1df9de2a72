"""SIMULATED EEG of 40 patients, classified from whole epochs. Splitting by epoch instead of by patient flatters."""

import warnings

import numpy as np
import pandas as pd
from _figure import panels, show, spread
from scipy.signal import lfilter

import entool as et

FS, SECONDS, EPOCHS, rng = 100, 4, 5, np.random.default_rng(0)


def rhythm(frequency):
    poles = [1, -2 * 0.97 * np.cos(2 * np.pi * frequency / FS), 0.97**2]
    noise = lfilter([1], poles, rng.normal(size=EPOCHS * SECONDS * FS))
    return noise / noise.std()


def simulate(ill):
    """Everyone has a signature of their own. At the back of the head the illness slows alpha, and adds theta."""
    back = [rhythm(rng.normal(10 - 1.3 * ill, 0.7)), (0.6 + 0.4 * ill) * rhythm(6), rhythm(rng.uniform(15, 30))]
    front = [rhythm(rng.uniform(4, 8)), rhythm(rng.uniform(15, 30))]
    channels = np.array([rng.lognormal(0, 0.3, len(parts)) @ parts for parts in (front, back)]).T
    channels += 0.5 * rng.normal(size=channels.shape)
    return [pd.DataFrame(epoch, columns=["Fz", "O1"]) for epoch in np.split(channels, EPOCHS)]


def cohort(count):
    diagnosis = np.array(["healthy", "ill"] * (count // 2))
    epochs = [epoch for label in diagnosis for epoch in simulate(label == "ill")]
    return epochs, np.repeat(diagnosis, EPOCHS), np.repeat(np.arange(count), EPOCHS)


epochs, y, patient = cohort(40)
cases = et.recordings(epochs, FS)
model = et.crosstrain(cases, y, groups=patient, seed=0)
print("The signals are simulated.", model, sep="\n")

_, pooled = et.pool_windows(et.out_of_train(model), patient)
print(f"Pooled by patient, {np.mean(model.classes[pooled.argmax(axis=1)] == y[::EPOCHS]):.0%} are right.")
new_epochs, new_y, new_patient = cohort(60)
new = et.recordings(new_epochs, FS)
matter = et.importance(model, new, new_y, groups=new_patient, stretches=1)
print(matter)
with warnings.catch_warnings(action="ignore", category=et.EntoolWarning):  # the mistake is on purpose
    by_epoch = et.generalization_error(et.crosstrain(cases, y, seed=0))
accuracy = {
    "estimate, split by epoch": by_epoch.metrics["accuracy"],
    "estimate, split by patient": et.generalization_error(model).metrics["accuracy"],
    "60 new patients": np.mean(et.predict(model, new) == new_y),
}

signals_ax, accuracy_ax, pooled_ax = panels("simulated signals at O1", "single epochs", "held-out patients")
for at, label in enumerate(model.classes):
    signals_ax.plot(np.arange(2 * FS) / FS, epochs[at * EPOCHS]["O1"][: 2 * FS] - 10 * at, linewidth=0.8, label=label)
    pooled_ax.plot(np.arange(at, 40, 2), pooled[at::2, 1], "ox"[at], label=label)
signals_ax.set(xlabel="seconds", yticks=[], ylim=(-16, 9))
signals_ax.legend(ncols=2)
spread(accuracy_ax, {name: [value] for name, value in accuracy.items()}, "accuracy")
pooled_ax.axhline(0.5, color="grey", linestyle=":")
pooled_ax.set(xlabel="patient", ylabel="pooled probability of 'ill'", ylim=(0, 1.15))
pooled_ax.legend(ncols=2, loc="upper center")
show()
