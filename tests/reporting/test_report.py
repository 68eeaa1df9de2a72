import re
from html.parser import HTMLParser

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import entool as et
from entool.reporting.references import REFERENCES

HOSTILE = r'<script>alert("$\x$")</script> ü'
RNG = np.random.default_rng(0)
TABLE = pd.DataFrame({HOSTILE: 700 + 30 * RNG.normal(size=160), "ward": RNG.choice([HOSTILE, "b"], 160)})
TABLE.loc[3, "ward"] = "only Smith's"
Y = TABLE[HOSTILE] / 30 + RNG.normal(size=160)
LABELS = np.where(Y.median() < Y, HOSTILE, "well")


class Parsed(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.sources, self.text = set(), [], ""
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += f"{data}|"


def test_it_holds_the_numbers_and_no_rows_and_needs_no_other_file(tmp_path):
    model = et.crosstrain(TABLE[:100], LABELS[:100], [et.lda(), et.knn()], seed=77)
    new = TABLE[100:], LABELS[100:]
    et.write_report(model, tmp_path / "report", *new, by=TABLE["ward"][100:], positive=HOSTILE, title=HOSTILE)
    page = Parsed(tmp_path / "report")
    for estimate in et.generalization_error(model, positive=HOSTILE), et.validate(model, *new, positive=HOSTILE):
        for name, row in estimate.to_frame().iterrows():
            assert "|".join([name, *(f"{value:.3f}" for value in row)]) in page.text
    assert all(
        said in page.text for said in (HOSTILE, "seed|77", et.__version__, "5-fold cross-validation.", "60 rows")
    )
    assert "script" not in page.tags and "Smith" not in page.text and not plt.get_fignums()
    assert len(page.sources) == 9 and all(source.startswith("data:image/png") for source in page.sources)
    assert not {f"{value:.1f}" for value in TABLE[HOSTILE]} & set(re.findall(r"\d{3}\.\d", page.text))


def test_it_holds_the_warnings_of_training_and_of_validation(tmp_path):
    with pytest.warns(et.EntoolWarning, match="-999") as caught:
        et.save(et.train(et.ridge(), TABLE, Y.where(Y.index != 5, -999)), tmp_path / "model")
    with pytest.warns(et.EntoolWarning, match="trained on"):
        et.write_report(et.load(tmp_path / "model"), tmp_path / "report", TABLE, Y)
    text = Parsed(tmp_path / "report").text
    assert str(caught[0].message) in text and "to validate it. About 99% of these rows" in text
    assert "Smith" not in text and "External" not in text


MODELS = {
    "keeps no record": lambda: et.crosstrain(TABLE, Y, [et.ridge()], keep_rows=False, seed=0),
    "no out-of-fold predictions": lambda: et.train(et.mars(), TABLE, Y, seed=0),
    "5-fold cross-validation": lambda: et.train(et.lda(), TABLE, np.digitize(Y, [22.5, 24]).astype(str), seed=0),
    "rmse of y1": lambda: et.train(et.bagging(et.ridge(), 5), TABLE, np.c_[Y, -Y], seed=0),
    "recalibrated (intercept and slope) on 60": lambda: et.recalibrate(
        et.train(et.ridge(), TABLE[:100], Y[:100]), TABLE[100:], Y[100:]
    ),
}


@pytest.mark.parametrize("said", MODELS)
def test_it_says_what_each_model_has(said, tmp_path):
    et.write_report(MODELS[said](), tmp_path / "report")
    assert said in Parsed(tmp_path / "report").text


@pytest.mark.parametrize(
    ("model", "y", "said"),
    [
        (
            et.crosstraining([et.rbf()]),
            LABELS,
            "stacking (Wolpert 1992|Gaussian process|without refitting the candidates",
        ),
        (et.crosstraining([et.ridge()], select="best", weighting="error"), Y, "least MSE|divided by its error"),
        (et.bagging(et.ridge(), 5), Y, "(Breiman 1996)|out-of-bag"),
        (et.cox(), np.c_[Y, Y > 22], "Cox proportional hazards|integrated Brier score"),
    ],
)
def test_it_names_the_methods_and_lists_just_the_sources_that_it_cites(model, y, said, tmp_path):
    task = "survival" if np.ndim(y) == 2 else None
    et.write_report(et.train(model, TABLE, y, task=task, seed=0), tmp_path / "report")
    text, listed = Parsed(tmp_path / "report").text.split("|References|")
    assert all(words in text for words in said.split("|"))
    cited = set(re.findall(r"(?<=[(;]) ?([A-Za-z. ]+ \d{4}[ab]?)(?=[;)])", text))
    assert cited == {citation for citation, reference in REFERENCES.items() if reference in listed} != set()


def test_subgroups_are_titled_with_their_variable(tmp_path):
    model, sex = et.train(et.ridge(), TABLE, Y), pd.Series(["f", "m", "m", None] * 40, name="sex")
    for by, name in (sex, "sex"), (sex.to_frame(), "sex"), (sex.tolist(), "subgroup"):
        et.write_report(model, tmp_path / "report", by=by)
        text = Parsed(tmp_path / "report").text
        assert f"for {name} = f on 40 rows" in text and f"for {name} missing on 40 rows" in text


def test_a_failure_leaves_the_old_file(tmp_path):
    (tmp_path / "report").write_text("old")
    with pytest.raises(ValueError, match="lacks the column"):
        et.write_report(et.train(et.ridge(), TABLE, Y), tmp_path / "report", TABLE[["ward"]], Y)
    assert (tmp_path / "report").read_text() == "old"


def test_it_speaks_of_refits_only_if_there_are_any(request, tmp_path):
    old = et.load(request.config.rootpath / "tests/saved/version_1/stripped.entool")
    for model, refitted in (old, False), (MODELS["keeps no record"](), True):
        et.write_report(model, tmp_path / "report")
        assert ("refitted on all rows" in Parsed(tmp_path / "report").text) == refitted


def test_its_odds_ratios_are_about_the_class_of_its_metrics(tmp_path):
    et.write_report(et.with_threshold(et.train(et.lda(), TABLE, LABELS, seed=0), 0.3, HOSTILE), tmp_path / "report")
    assert f"log odds of {HOSTILE}" in Parsed(tmp_path / "report").text


@pytest.mark.parametrize(
    "options, said",
    [
        ({"partitions": 3, "repeats": 2}, "3-fold cross-validation, repeated 2 times."),
        ({"refit": True}, "refitted on all rows, except multivariate adaptive regression splines."),
        ({"keep_rows": False}, "It used cross-validation."),
    ],
)
def test_the_method_says_how_the_rows_were_split_and_what_was_refitted(options, said, tmp_path):
    X = np.random.default_rng(0).normal(size=(80, 2))
    y = X[:, 0] + np.random.default_rng(1).normal(size=80)
    et.write_report(et.crosstrain(X, y, [et.ridge(), et.mars()], seed=0, **options), tmp_path / "report")
    assert said in Parsed(tmp_path / "report").text
