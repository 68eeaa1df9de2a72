import sys

import numpy as np
import pytest
import scipy.io
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_friedman1

import entool as et
import entool.matlab as ml
from entool.matlab.classes import CLASSES

X, Y = make_friedman1(80, 5, noise=0.5, random_state=0)


@pytest.mark.filterwarnings("ignore:Only .* random subspaces")
@pytest.mark.parametrize("name", sorted(CLASSES.keys() - {"ensemble"}))
def test_every_class_trains_with_its_own_trainparams_and_saves(name, tmp_path):
    m = getattr(ml, name)()
    before, tp = repr(ml.get(m, "trainparams")), ml.get(m, "trainparams")
    trained = ml.train(m, X, Y, [], tp, [])
    et.save(trained, tmp_path / "model")
    loaded = et.load(tmp_path / "model")
    assert repr(ml.get(loaded, "trainparams")) == before
    assert_array_equal(ml.calc(loaded, X), et.predict(trained, X))
    assert ml.relepsinloss(Y, ml.calc(trained, X)) < (1.01 if name == "baseline" else 0.7)


def test_trainparams_are_detached_and_nest():
    m = ml.crosstrainensemble()
    tp, network = ml.get(m, "trainparams"), ml.get(ml.perceptron3(), "trainparams")
    tp.nr_cv_partitions, network.maxiter = 3, 7
    tp.modelclasses = [["perceptron3", network, [[5]]], ["ares", [], []], et.pls()]
    assert ml.get(m, "trainparams").nr_cv_partitions == 8
    rows = ml.get(ml.set(m, "trainparams", tp), "trainparams").modelclasses
    assert (rows[0][1].maxiter, rows[0][2], rows[1], rows[2].kind) == (7, [[5]], ["ares", [], []], "pls")
    with pytest.raises(AttributeError, match="nr_cv_partitions"):
        tp.nr_cv_partition = 5


def test_omitted_arguments_differ_between_members_and_labels_are_regressed():
    m = ml.train(ml.cvensemble(), X, Y > 14)
    assert m.classes is None and len({ml.get(member, "type") for member in ml.get(m, "models")}) > 1


def test_fields_can_be_set():
    m = ml.train(ml.vicinal2(10, "eucl", 2), X, Y)
    assert_allclose(ml.calc(ml.set(m, "k", 2), X), Y)
    assert_allclose(ml.calc(ml.set(m, "images", 2 * Y), []), 2 * ml.calc(m, []))
    assert_allclose(ml.get(m, "searcher").points, X * ml.get(m, "metric"))
    robust = ml.train(ml.set(ml.cvensemble(), "robust", 1), X, Y)
    z, Z = ml.calc(robust, X, nargout=2)
    assert_allclose(z, np.median(Z, axis=1))


def test_an_ensemble_in_scaled_units_and_lists_in_layers():
    e = ml.compute_scalefactors(ml.ensemble(), X, Y)
    e = ml.addmodel(e, ml.train(ml.ridge(), ml.scale(X, ml.get(e, "uscalefacs")), ml.scale(Y)))
    first = [ml.train(ml.ridge(), X, Y), ml.train(ml.quadraticbasis(), X, Y)]
    assert_allclose(ml.calc(e, X), ml.calc(first[0], X))
    top = [ml.set(ml.ridge(), "coefficients", [1, -1, 0])]
    assert_allclose(ml.evalmulti(top, first, X), ml.calc(first[0], X) - ml.calc(first[1], X), atol=1e-12)


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        (lambda: ml.train(ml.ridge(), X.T, Y), "X.T"),
        (lambda: ml.calc(ml.train(ml.ridge(), X, Y), X.T), "X.T"),
        (lambda: ml.nn_search(X, ml.nn_prepare(X), np.arange(1, 81), 2, 0), "subtract 1"),
        (lambda: ml.cao(X, [1, 80]), "subtract 1"),
        (
            lambda: ml.addmodel(
                ml.compute_scalefactors(ml.ensemble(), X, Y), ml.train(ml.ridge(), X[:, 0], Y), 1, 0, [5]
            ),
            "subtract 1",
        ),
        (lambda: ml.train(ml.cvensemble(), X, Y, [], {"frac_tets": 0.1}), "frac_test"),
        (lambda: ml.train(ml.cvensemble(), X, Y, [], {"frac_test": 2}), "frac_test must"),
        (lambda: ml.train(ml.cvensemble(), X, Y, [], {"modelclasses": [["vicinal3", [], []]]}), "vicinal2"),
        (lambda: ml.get(ml.ridge(), "coeficients"), "coefficients"),
        (lambda: ml.chaosys(5, 0.1, [], 8), "not ported"),
    ],
)
def test_a_matlab_user_is_told_what_to_change(call, advice):
    with pytest.raises(ValueError, match=advice):
        call()


def test_a_workspace_round_trips(tmp_path):
    variables = {
        "X": X,
        "count": 3,
        "cell": ["a", np.arange(3)],
        "s": {"name": "Zoë", "v": [1, 2]},
        "names": ["ab", "c"],
    }
    ml.save(tmp_path / "work", variables)
    raw, loaded = scipy.io.loadmat(tmp_path / "work.mat"), ml.load(tmp_path / "work")
    assert raw["count"].dtype == float and raw["cell"].dtype == object
    np.testing.assert_equal(loaded, {**variables, "s": {"name": "Zoë", "v": np.array([1, 2])}})
    with pytest.raises(TypeError, match="entool.save"):
        ml.save(tmp_path / "work", m=ml.ridge())
    assert ml.load(tmp_path / "work").keys() == loaded.keys()


def test_version_7_3_and_text(tmp_path):
    h5py = pytest.importorskip("h5py")
    path = tmp_path / "new.mat"
    with h5py.File(path, "w", userblock_size=512) as file:
        file.create_dataset("X", data=X.T).attrs["MATLAB_class"] = np.bytes_("double")
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")
    assert_array_equal(ml.load(path)["X"], X)
    with pytest.raises(ValueError, match="save -v7"):
        ml.load_model(path, "m")
    np.savetxt(tmp_path / "X.txt", X, header="exported", comments="% ", newline="\r\n")
    assert_array_equal(ml.load(tmp_path / "X.txt"), X)


def test_damage_an_unknown_class_and_a_missing_extra_are_named(tmp_path, goldens, monkeypatch):
    whole = (goldens / "trained_models.mat").read_bytes()
    for length in 0, 100, 3000:
        (tmp_path / "cut.mat").write_bytes(whole[:length])
        for read in ml.load, ml.load_model:
            with pytest.raises(ValueError, match="cut.mat"):
                read(tmp_path / "cut.mat")
    strange = scipy.io.matlab.MatlabObject(np.zeros((1, 1), dtype=[("field", float)]), "oracle")
    scipy.io.savemat(tmp_path / "strange.mat", {"m": strange})
    with pytest.raises(ValueError, match="oracle"):
        ml.load_model(tmp_path / "strange.mat")
    monkeypatch.setitem(sys.modules, "pymatreader", None)
    with pytest.raises(ImportError, match="matlab"):
        ml.load(goldens / "ridge.mat")


def test_a_nested_ensemble_loads(tmp_path, goldens):
    stored = scipy.io.loadmat(goldens / "trained_models.mat")
    outer = stored["m_quadraticbasis"]["ensemble"][0, 0]
    members = np.empty((1, 2), dtype=object)
    members[0, 0], members[0, 1] = stored["m_cvensemble"], stored["m_subspaceensemble"]
    outer["models"][0, 0], outer["weights"][0, 0] = members, np.array([[1.0, 3.0]])
    scipy.io.savemat(tmp_path / "nested.mat", {"m": outer})
    expected = (stored["pred_cvensemble"] + 3 * stored["pred_subspaceensemble"]).ravel() / 4
    assert_allclose(et.predict(ml.load_model(tmp_path / "nested.mat"), stored["Xnew"]), expected)
