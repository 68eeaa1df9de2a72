"""The manual's examples run, its links lead somewhere, and it lists every public name."""

import re
from pathlib import Path

import pytest

import entool as et
import entool.matlab as ml

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page(page, monkeypatch, tmp_path):
    text = page.read_text(encoding="utf-8")
    assert [link for link in re.findall(r"\]\(([^)#]+)", text) if not (page.parent / link).exists()] == []
    monkeypatch.chdir(tmp_path)
    ml.rng(0)
    exec("\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)), {})


@pytest.mark.parametrize(("module", "page"), [(et, "reference"), (ml, "matlab")])
def test_every_name_is_listed(module, page):
    text = (ROOT / f"docs/{page}.md").read_text(encoding="utf-8")
    assert [name for name in module.__all__ if not re.search(f"`{name}[`(]", text)] == []
