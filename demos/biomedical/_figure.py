"""These demos draw as the slides do."""

import runpy
from pathlib import Path

_shared = runpy.run_path(str(Path(__file__).parents[1] / "slides/_figure.py"))
panels, seeds, show, spread, tally = (_shared[name] for name in ("panels", "seeds", "show", "spread", "tally"))
