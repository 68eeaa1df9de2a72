"""The demos' command line, and the panels that they draw on."""

import argparse
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

from entool.plots.canvas import COLOURS

_parser = argparse.ArgumentParser(description=sys.modules["__main__"].__doc__)
_parser.add_argument("--save", metavar="DIR", type=Path, help="write the figure there as PNG, instead of showing it")
_folder = _parser.parse_args().save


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
        print(f"  {name:28} {label} {np.mean(values):.4g}" + f" +- {np.std(values):.2g}" * (len(values) > 1))
    ax.set(yticks=range(len(samples)), yticklabels=list(samples), xlabel=label, ylim=(len(samples) - 0.5, -0.5))


def show():
    if _folder is None:
        plt.show()
    else:
        _folder.mkdir(parents=True, exist_ok=True)
        plt.savefig(_folder / f"{Path(sys.argv[0]).stem}.png", dpi=80)
