import datetime
import errno
import os
import subprocess
import sys
from dataclasses import replace
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import ShuffleSplit, TimeSeriesSplit

import entool as et
from entool.core.gate.admission import admit
from entool.core.registry import KINDS, refusal
from entool.storage.archive import FORMAT_VERSION


def again(model, path):
    et.save(model, path)
    return et.load(path)


def test_every_kind_comes_back_whole(assert_same, samples, sample_name, path):
    model = samples.trained(sample_name)
    loaded = again(model, path)
    assert_same(model, loaded)
    X = samples.queries(model)
    assert samples.answers(loaded, X) == samples.answers(model, X)
    assert repr(loaded) == repr(model)


def test_every_kind_comes_back_as_a_classifier_and_untrained(assert_same, samples, table_kind, path):
    X, y = samples.rows(40, 0)
    untrained = again(samples.small(table_kind), path)
    assert_same(samples.small(table_kind), untrained)
    if refusal(untrained, admit(X, y > 0)) is None:
        model = et.train(untrained, X, y > 0, seed=0)
        assert samples.answers(again(model, path), X) == samples.answers(model, X)


def test_the_file_names_the_release_and_each_kinds_version(samples, contents_of, path):
    et.save(samples.trained("rbf"), path)
    contents = contents_of(path)
    assert (contents.header["entool"], contents.header["version"]) == (et.__version__, FORMAT_VERSION)
    assert contents.document["model"]["$model"]["version"] == KINDS["rbf"].version
    contents.document["model"]["$model"]["version"] += 1
    contents.write(path)
    with pytest.raises(ValueError, match="version . of rbf.*Upgrade entool"):
        et.load(path)


def test_a_kinds_upgrades_run_in_order_from_the_files_version(path, monkeypatch):
    kind = et.register_kind("growing", fit=lambda *_: ({"steps": "0"}, {}), evaluate=lambda state, X: X[:, 0])
    upgrades = [lambda state, mark=mark: {"steps": state["steps"] + mark} for mark in "abc"]
    monkeypatch.setitem(KINDS, "growing", replace(KINDS["growing"], upgrades=upgrades[:1]))
    et.save(et.train(et.bagging(kind(), size=2), np.arange(9), np.arange(9) / 2), path)
    monkeypatch.setitem(KINDS, "growing", replace(KINDS["growing"], upgrades=upgrades))
    assert [member.state["steps"] for member in et.load(path).members] == ["0bc", "0bc"]


def test_loading_does_not_depend_on_repr(samples, sample_name, path, monkeypatch):
    et.save(samples.trained(sample_name), path)
    monkeypatch.setattr(et.Model, "__repr__", None)
    assert et.load(path).trained


def test_the_params_of_a_file_are_checked_before_they_train(contents_of, path):
    et.save(et.ridge(), path)
    contents = contents_of(path)
    contents.document["model"]["$model"]["params"]["penalty"] = -1
    contents.write(path)
    with pytest.raises(ValueError, match="penalty"):
        et.train(et.load(path), [1, 2, 3], [0.5, 1.5, 2.0])


def test_a_new_process_knows_every_kind(samples, tmp_path):
    for name in samples.sample_names():
        et.save(samples.trained(name), tmp_path / name)
    script = "import sys, pathlib, entool; print(len([entool.load(p) for p in pathlib.Path(sys.argv[1]).iterdir()]))"
    done = subprocess.run([sys.executable, "-c", script, tmp_path], capture_output=True, text=True)
    assert done.stdout.strip() == str(len(samples.sample_names())), done.stderr


def test_a_table_keeps_its_names_and_its_records(assert_same, path):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"$array": rng.normal(size=60), "größe\n": rng.choice(["ä", "$b", '"'], 60)})
    X.iloc[3, 0] = np.nan
    model = et.crosstrain(
        X, X["$array"].fillna(0) + rng.normal(size=60), [et.ridge()], groups=np.arange(60) // 3, seed=0
    )
    loaded = again(model, path)
    assert_same(model, loaded)
    assert np.array_equal(et.predict_interval(loaded, X.iloc[:, ::-1]), et.predict_interval(model, X))
    assert all(member.schema is loaded.schema for member in loaded.members)


@pytest.mark.parametrize(
    "pair",
    [("a", 1), (b"x", b"\xff"), (2**70, 3), (Decimal("0.5"), Decimal(2)), (False, True), ("a\0", "a")]
    + [(datetime.date(2020, 1, 1), datetime.date(2021, 1, 1))],
)
def test_labels_come_back_as_they_were_given(pair, path):
    y = np.array(pair * 10, dtype=object)
    model = et.train(et.lda(), np.tile([0.0, 1.0], 10) + np.arange(20) / 100, y, task="classification")
    assert et.predict(again(model, path), [0.0, 1.1]).tolist() == list(pair)


def test_labels_that_are_not_plain_are_refused(path):
    model = et.train(et.baseline(), np.arange(20.0), pd.Series(pd.cut(np.arange(20), 2)))
    with pytest.raises(ValueError, match="Interval.*labels as text"):
        et.save(model, path)


@pytest.fixture
def own_kind():
    def register(state):
        return et.register_kind("mine", fit=lambda *_: (state, {}), evaluate=lambda state, X: X[:, 0])()

    yield register
    KINDS.pop("mine", None)


def test_a_users_kind_is_stored_and_must_be_registered(assert_same, own_kind, path):
    state = {"odd": {1: np.inf, (2, 3): np.nan, "$x": None}, "none": np.empty((0, 3)), "scalar": np.array(2, np.int8)}
    model = et.train(et.bagging(own_kind(state), size=2), np.arange(9.0), np.cos(np.arange(9)), seed=0)
    assert_same(model, again(model, path))
    del KINDS["mine"]
    with pytest.raises(ValueError, match="model.entool: no kind is registered as 'mine'.*register_kind"):
        et.load(path)


def test_what_is_not_data_is_refused_by_name(own_kind, path):
    X, y = np.arange(9.0), np.cos(np.arange(9))
    with pytest.raises(ValueError, match="state.hooks.0 is of the type builtin_function"):
        et.save(et.train(own_kind({"hooks": [len]}), X, y), path)
    with pytest.raises(ValueError, match=r"from_sklearn\(LinearRegression\)"):
        et.save(et.train(et.ensemble([et.ridge(), et.from_sklearn(LinearRegression())]), X, y), path)
    assert not list(path.parent.iterdir())


def test_whatever_depth_is_saved_can_be_loaded(own_kind, path):
    nested, saved = {1: 2}, 0
    with pytest.raises(ValueError, match="Cannot save.*nested too deeply"):
        for saved in range(200):
            nested = {"inner": nested}
            if saved > 90:
                again(et.train(own_kind(nested), [1, 2], [0.5, 1.5]), path)
    assert saved > 91


def test_a_splitter_is_stored_as_its_partitions(samples, path):
    X, y = samples.rows(40, 0)
    model = et.crosstrain(X, y, [et.ridge()], partitions=ShuffleSplit(3, train_size=0.5, test_size=0.2), repeats=2)
    retrained = et.train(again(model, path), X, y)
    for key in ("test", "training"):
        assert np.array_equal(retrained.info[key], model.info[key])


def test_a_splitter_without_recorded_partitions_is_never_replaced_silently(samples, path):
    X, y = samples.rows(40, 0)
    model = et.strip(et.crosstrain(X, y, [et.ridge()], partitions=TimeSeriesSplit(3)))
    loaded = again(again(model, path), path)
    assert np.array_equal(et.predict(loaded, X), et.predict(model, X))
    with pytest.raises(ValueError, match="could not keep its TimeSeriesSplit"):
        et.train(loaded, X, y)
    assert et.train(loaded, X, y, trainparams={"partitions": 3}).trained


def test_the_same_model_gives_the_same_bytes(samples, path):
    loaded = again(samples.trained("classifier"), path)
    before = path.read_bytes()
    et.save(loaded, path)
    assert path.read_bytes() == before


def test_a_full_disk_leaves_the_old_file_whole(samples, path, monkeypatch):
    def full(*arguments, **options):
        raise OSError(errno.ENOSPC, "No space left on device")

    et.save(et.lasso(), path)
    monkeypatch.setattr(np.lib.format, "write_array", full)
    with pytest.raises(OSError, match="No space.*model.entool"):
        et.save(samples.trained("ridge"), path)
    assert et.load(path).kind == "lasso"
    assert list(path.parent.iterdir()) == [path]


def test_a_killed_save_leaves_the_old_file_whole(path):
    et.save(et.lasso(), path)
    script = (
        "import os, sys, numpy, entool as et; numpy.lib.format.write_array = lambda *a, **k: os._exit(9);"
        "et.save(et.train(et.baseline(), [1, 2], [0.5, 1.5]), sys.argv[1])"
    )
    assert subprocess.run([sys.executable, "-c", script, path]).returncode == 9
    assert et.load(path).kind == "lasso"


@pytest.mark.skipif(os.name != "posix", reason="needs links and modes")
def test_replacing_keeps_links_and_permissions(path):
    et.save(et.lasso(), path)
    path.chmod(0o600)
    link = path.with_name("latest")
    link.symlink_to(path)
    et.save(et.ridge(), link)
    assert link.is_symlink() and et.load(path).kind == "ridge"
    assert path.stat().st_mode & 0o777 == 0o600


def test_bad_paths_are_named(path):
    with pytest.raises(TypeError, match=r"first argument of save\(model, path\)"):
        et.save(path, et.ridge())
    with pytest.raises(TypeError, match="name of a file"):
        et.load(3)
    with pytest.raises(ValueError, match="folder"):
        et.save(et.ridge(), path.parent)
    with pytest.raises(FileNotFoundError, match="model.entool"):
        et.load(path)
    with pytest.raises(FileNotFoundError, match="inner.entool"):
        et.save(et.ridge(), path / "inner.entool")
