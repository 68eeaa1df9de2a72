"""The shape of the package: its layers, its imports and its public names."""

import ast
import graphlib
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import entool as et
import entool.estimators
import entool.matlab

ROOT = Path(__file__).parents[1]
LAYERS = [
    "runtime",
    "numerics",
    "core",
    "learners",
    "ensembles",
    "analysis",
    "series",
    "legacy",
    "plots",
    "storage",
    "reporting",
    "estimators",
    "matlab",
]


def imports_by_module():
    """Those inside functions count too."""
    found = {}
    for path in (ROOT / "entool").rglob("*.py"):
        nodes = [node for node in ast.walk(ast.parse(path.read_text("utf-8"))) if isinstance(node, ast.ImportFrom)]
        names = {
            name for node in nodes for alias in node.names for name in (node.module, f"{node.module}.{alias.name}")
        }
        found[".".join(path.relative_to(ROOT).with_suffix("").parts)] = {
            name for name in names if name.startswith("entool.")
        }
    return found


def test_imports_point_up_the_list_of_layers():
    for module, imported in imports_by_module().items():
        for other in imported if module != "entool.__init__" else ():
            assert LAYERS.index(other.split(".")[1]) <= LAYERS.index(module.split(".")[1]), f"{module} imports {other}"


def test_no_modules_import_each_other_in_a_circle():
    order = list(graphlib.TopologicalSorter(imports_by_module()).static_order())
    assert order.index("entool.core.model") < order.index("entool.core.registry") < order.index("entool.core.summary")


def test_heavy_libraries_load_only_when_needed():
    script = (
        "import sys, entool; entool.crosstrain(range(9), [0.5, 1, 4] * 3);"
        "print([name for name in ('matplotlib', 'lightgbm', 'sklearn', 'pandas') if name in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True, cwd=ROOT).strip() == "[]"


def test_unbuilt_kernels_say_how_to_build(tmp_path):
    (tmp_path / "entool_ext").mkdir()
    shutil.copy(ROOT / "entool_ext/__init__.py", tmp_path / "entool_ext")
    result = subprocess.run(
        [sys.executable, "-S", "-c", "import entool_ext"], cwd=tmp_path, capture_output=True, text=True
    )
    assert "pip install" in result.stderr


@pytest.mark.parametrize("module", [et, et.matlab, et.estimators])
def test_every_public_name_has_an_example(module):
    assert [name for name in module.__all__ if ">>>" not in (getattr(module, name).__doc__ or "")] == []
