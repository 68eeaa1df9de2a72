"""What entool prints is ASCII, since redirected output on Windows is not Unicode, and uses the field's words."""

import ast
import io
import sys
from pathlib import Path

import numpy as np
import pytest

import entool as et

PACKAGE = Path(et.__file__).parent
RNG = np.random.default_rng(0)
X = RNG.normal(size=(80, 3))
Y = X[:, 0] + RNG.normal(size=80)
OUTCOMES = {
    "regression": Y,
    "classification": Y > 0,
    "survival": np.c_[np.exp(-Y), RNG.random(80) < 0.7],
    "count": RNG.poisson(np.exp(Y / 2)),
    "ordinal": np.digitize(Y, [-0.5, 0.5]),
}
# These match or translate the user's own text, and print none of their patterns.
READERS = {"core/gate/misreading.py", "core/gate/ranges.py", "matlab/named.py"}


def test_no_text_in_the_code_is_beyond_ascii():
    """Docstrings are free, and so are plots, which are drawn."""
    found = []
    for path in PACKAGE.rglob("*.py"):
        name = path.relative_to(PACKAGE).as_posix()
        if name in READERS or name.startswith("plots/"):
            continue
        nodes = list(ast.walk(ast.parse(path.read_text("utf-8"))))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        texts = [node.value for node in nodes if isinstance(node, ast.Constant) and node not in docstrings]
        found += [(name, text) for text in texts if isinstance(text, str) and not text.isascii()]
    assert found == []


@pytest.mark.parametrize("task", OUTCOMES)
def test_every_result_prints_as_ascii(task):
    y = OUTCOMES[task]
    linear = {"classification": et.lda, "survival": et.cox, "ordinal": et.proportional_odds}.get(task, et.ridge)()
    model = et.crosstrain(X[:50], y[:50], [linear, et.knn()], task=task, seed=0)
    results = [
        model,
        et.generalization_error(model),
        et.validate(model, X[50:], y[50:]),
        et.ens_decompose(model, X[50:], y[50:]),
        et.importance(model, X[50:], y[50:]),
        et.explain(model, X[:1]),
        et.partial_dependence(model, X, 0),
        et.coefficients(et.train(linear, X, y, task=task, seed=0)),
        et.compare([linear, et.baseline()], X, y, task=task, seed=0),
        et.permutation_test(linear, X, y, n=2, task=task, seed=0),
    ]
    assert [result for result in results if not f"{result} {result!r}".isascii()] == []


def test_the_progress_bar_is_ascii_even_where_unicode_would_do(monkeypatch):
    stream = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True)
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr("tqdm.std.time", iter(range(10**6)).__next__)  # so that every step is drawn
    et.crossvalidate(et.ridge(), X, Y, seed=0, progress=True)
    assert b"#" in stream.buffer.getvalue() and stream.buffer.getvalue().isascii()


@pytest.mark.parametrize(
    ("untrained", "held_out", "also"),
    [
        (et.crosstraining([et.unskewed(et.rbf())]), "out-of-fold", ["stacking", "rbf = Gaussian process"]),
        (et.crosstraining([et.ridge()], select="best"), "out-of-fold", []),
        (et.bagging(et.ridge(), 5), "out-of-bag", []),
    ],
)
def test_prints_use_the_usual_names(untrained, held_out, also):
    model = et.train(untrained, X[:50], Y[:50], seed=0)
    assert all(words in str(model) for words in [f"{held_out} MSE", *also])
    assert ("stacking" in str(model)) == ("stacking" in also)
    assert str(et.generalization_error(model)).startswith(f"Internal validation ({held_out})")
    assert str(et.validate(model, X[50:], Y[50:])).startswith("External validation")
    with pytest.warns(et.EntoolWarning, match="optimistic"):
        assert str(et.validate(model, X[:50], Y[:50])).startswith("Validation")
