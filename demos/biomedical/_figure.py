"""These demos draw as the slides do."""

import runpy
from pathlib import Path

_shared = runpy.run_path(str(Path(__file__).parents[1] / "slides/_figure.py"))
panels, spread, show = _shared["panels"], _shared["spread"], _shared["show"]
