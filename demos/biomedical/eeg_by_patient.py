"""SIMULATED EEG of 40 patients, classified from whole epochs. Splitting by epoch instead of by patient flatters."""

import warnings

import numpy as np
import pandas as pd
from _figure import panels, seeds, show, spread, tally
from scipy.signal import lfilter

import entool as et

FS, SECONDS, EPOCHS = 100, 4, 5


def rhythm(rng, frequency):
    poles = [1, -2 * 0.97 * np.cos(2 * np.pi * frequency / FS), 0.97**2]
    noise = lfilter([1], poles, rng.normal(size=EPOCHS * SECONDS * FS))
    return noise / noise.std()


def simulate(rng, ill, count):
    """Everyone has a signature of their own. At the back of the head the illness slows alpha, and adds theta."""
    back = [
        rhythm(rng, rng.normal(10 - 1.3 * ill, 0.7)),
        (0.6 + 0.4 * ill) * rhythm(rng, 6),
        rhythm(rng, rng.uniform(15, 30)),
    ]
    front = [rhythm(rng, rng.uniform(4, 8)), rhythm(rng, rng.uniform(15, 30))]
    channels = np.array([rng.lognormal(0, 0.3, len(parts)) @ parts for parts in (front, back)]).T
    channels += 0.5 * rng.normal(size=channels.shape)
    return [pd.DataFrame(epoch, columns=["Fz", "O1"]) for epoch in np.split(channels, EPOCHS)[:count]]


def cohort(rng, patients, count):
    """So many epochs of each patient, with their diagnoses and their patients' numbers."""
    diagnosis = np.array(["healthy", "ill"] * (patients // 2))
    epochs = [epoch for label in diagnosis for epoch in simulate(rng, label == "ill", count)]
    return epochs, np.repeat(diagnosis, count), np.repeat(np.arange(patients), count)


samples = seeds(12)
signals_ax, pooled_ax, accuracy_ax, misses_ax = panels(
    "simulated signals at O1",
    "held-out patients",
    f"single epochs, in {len(samples)} studies",
    "each estimate against its truth",
    columns=2,
    width=5.5,
)
print("The signals are simulated.")

by_epoch, by_patient, truth = np.empty((3, len(samples)))
for study, seed in enumerate(samples):
    rng = np.random.default_rng(seed)
    epochs, y, patient = cohort(rng, 40, EPOCHS)
    cases = et.recordings(epochs, FS)
    model = et.crosstrain(cases, y, groups=patient, seed=seed)
    by_patient[study] = et.generalization_error(model).metrics["accuracy"]
    with warnings.catch_warnings(action="ignore", category=et.EntoolWarning):  # the mistake is on purpose
        by_epoch[study] = et.generalization_error(et.crosstrain(cases, y, seed=seed)).metrics["accuracy"]

    # Patients differ far more than a patient's epochs do, so the truth needs many patients, and one epoch of each.
    new_epochs, new_y, _ = cohort(rng, 400, 1)
    truth[study] = np.mean(et.predict(model, et.recordings(new_epochs, FS)) == new_y)
    if study == 0:
        _, pooled = et.pool_windows(et.out_of_train(model), patient)
        matter = et.importance(model, et.recordings(new_epochs[:100], FS), new_y[:100], stretches=1)
        print(model, matter, sep="\n\n", end="\n\n")
        for at, label in enumerate(model.classes):
            signal = epochs[at * EPOCHS]["O1"][: 2 * FS]
            signals_ax.plot(np.arange(2 * FS) / FS, signal - 10 * at, linewidth=0.8, label=label)
            pooled_ax.plot(np.arange(at, 40, 2), pooled[at::2, 1], "ox"[at], label=label)

estimates = {"split by epoch": by_epoch, "split by patient": by_patient}
spread(accuracy_ax, {**estimates, "400 new patients": truth}, "accuracy")
accuracy_ax.set_xlim(0.5, 1.01)  # from chance
spread(misses_ax, {name: values - truth for name, values in estimates.items()}, "estimate less truth")
misses_ax.axvline(0, color="grey", linewidth=0.8)
tally("The split by epoch flatters", by_epoch > truth, "studies")
tally("The split by patient is closer to the truth", abs(by_patient - truth) < abs(by_epoch - truth), "studies")
print("Forty patients give a noisy estimate, so in a single study the leaky one can be closer by luck.")

signals_ax.set(xlabel="seconds", yticks=[], ylim=(-16, 9))
signals_ax.legend(ncols=2, loc="upper center")
pooled_ax.axhline(0.5, color="grey", linestyle=":")
pooled_ax.set(xlabel="patient", ylabel="pooled probability of 'ill'", ylim=(-0.03, 1.2))
pooled_ax.legend(ncols=2, loc="upper center")
show()
