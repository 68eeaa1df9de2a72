"""The demos' command line, and the panels that they draw on."""

import argparse
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

from entool.plots.canvas import COLOURS

_parser = argparse.ArgumentParser(description=sys.modules["__main__"].__doc__)
_parser.add_argument("--save", metavar="DIR", type=Path, help="write the figure there as PNG, instead of showing it")
_parser.add_argument("--samples", metavar="N", type=int, help="repeat the experiment so often")
_parser.add_argument("--seed", type=int, default=0, help="that of the first sample, which is the one drawn in detail")
_options = _parser.parse_args()
_folder = _options.save
if _options.seed < 0 or (_options.samples is not None and _options.samples < 1):
    _parser.error("--samples must be at least 1, and --seed at least 0")


def seeds(usual):
    """One for each repetition: so many, unless the command line says otherwise."""
    return range(_options.seed, _options.seed + (_options.samples or usual))


def tally(claim, held, of="samples"):
    print(f"{claim} in {np.count_nonzero(held)} of {np.size(held)} {of}.")


def panels(*titles, columns=3, width=4.6):
    plt.rc("axes", prop_cycle=plt.cycler(color=COLOURS), titlesize="medium")
    plt.rc("legend", fontsize="small")
    columns = min(columns, len(titles))
    rows = len(titles) // columns
    grid = plt.subplots(rows, columns, figsize=(width * columns, 3.6 * rows), layout="constrained", squeeze=False)[1]
    for ax, title in zip(grid.flat, titles, strict=True):
        ax.set_title(title)
    return grid.ravel()


def spread(ax, samples, label):
    """A dot for each seed and a bar for their mean, in one row for each name."""
    for row, (name, values) in enumerate(samples.items()):
        ax.barh(row, np.mean(values), color=COLOURS[5], alpha=0.5)
        ax.plot(values, np.full(len(values), row), ".", color=COLOURS[0])
        print(f"  {name:28} {label} {np.mean(values):.3g}, from {np.min(values):.3g} to {np.max(values):.3g}")
    ax.set(yticks=range(len(samples)), yticklabels=list(samples), xlabel=label, ylim=(len(samples) - 0.5, -0.5))


def ratios_by_problem(ax, problems, ratios, label):
    """A dot for each sample and a bar at their geometric mean. Each table of ratios is (problems, samples)."""
    print(f"{label}: the geometric mean, and on how many samples it is below 1")
    print(" " * 24 + "".join(f"{name:>13}" for name in (*problems, "all")))
    for at, (name, table) in enumerate(ratios.items()):
        places = np.arange(len(problems)) + 0.8 * ((at + 0.5) / len(ratios) - 0.5)
        ax.semilogy(places, table, ".", color=f"C{at}", markersize=4, alpha=0.5)
        ax.plot(places, geometric_mean(table, 1), "_", color=f"C{at}", markersize=8, markeredgewidth=2.5, label=name)
        cells = (f"{geometric_mean(own):.2f} {np.count_nonzero(own < 1)}/{own.size}" for own in (*table, table))
        print(f"  {name:22}" + "".join(f"{cell:>13}" for cell in cells))
    ax.axhline(1, color="grey", linewidth=0.8)
    low, high = ax.get_ylim()
    ticks = [tick for tick in (0.25, 0.5, 0.7, 0.85, 1, 1.2, 1.5, 2, 3, 4, 6) if low <= tick <= high]
    ax.set_yticks(ticks, [f"{tick:g}" for tick in ticks])
    ax.minorticks_off()
    ax.tick_params("x", labelsize="small")
    ax.set(
        xticks=range(len(problems)), xticklabels=list(problems), ylabel=label, ylim=(low, high * (high / low) ** 0.2)
    )
    ax.legend(ncols=3, loc="upper center", columnspacing=0.8, handletextpad=0.2)


def geometric_mean(values, axis=None):
    return np.exp(np.mean(np.log(values), axis=axis))


def show():
    if _folder is None:
        plt.show()
    else:
        _folder.mkdir(parents=True, exist_ok=True)
        plt.savefig(_folder / f"{Path(sys.argv[0]).stem}.png", dpi=80)
