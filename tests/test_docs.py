"""The manual's examples run, its links lead somewhere, and it lists every public name."""

import inspect
import re
from pathlib import Path

import pytest

import entool as et
import entool.matlab as ml

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
OPTIONAL = ("distributed", "sleepecg")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page(page, monkeypatch, tmp_path):
    text = page.read_text(encoding="utf-8")
    assert [link for link in re.findall(r"\]\(([^)#]+)", text) if not (page.parent / link).exists()] == []
    for package in OPTIONAL:
        if f"from {package} import" in text:
            pytest.importorskip(package)
    monkeypatch.chdir(tmp_path)
    ml.rng(0)
    exec("\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)), {})


def words_of(name):
    return " ".join((ROOT / name).read_text(encoding="utf-8").split())


def test_every_name_is_listed_with_its_summary():
    summaries = {name: inspect.getdoc(getattr(et, name)).splitlines()[0] for name in et.__all__}
    rows = [f"| `{name}` | {summary.replace('``', '`')} |" for name, summary in summaries.items()]
    page = words_of("docs/reference.md").replace("\\|", "|")
    assert [row for row in rows if row not in page] == []


def test_every_name_of_the_original_is_listed():
    page = words_of("docs/matlab.md")
    assert [name for name in ml.__all__ if not re.search(f"`{name}[`(]", page)] == []


def test_every_source_in_a_docstring_is_listed():
    docstrings = "\n".join(inspect.getdoc(getattr(et, name)) for name in et.__all__)
    cited = {" ".join(source.split()) for source in re.findall(r"^- .*\(\d{4}\)\.[^*]+\*[^*]+\*", docstrings, re.M)}
    page = words_of("docs/sources.md")
    assert len(cited) > 50 and [source for source in cited if source not in page] == []


def test_the_citation_is_of_this_release():
    assert f" version: {et.__version__} " in words_of("CITATION.cff")
