import numpy as np
import pytest

import entool as et
import entool.matlab as ml
from entool.legacy import perceptron
from entool.matlab.trained import trained_perceptron

RIDGE = ["ridge", [], [np.arange(21)]]
VICINAL = ["vicinal2", [], [10, "eucl", 2, 0]]


def same(found, expected, tolerance=1e-8):
    assert np.shape(found) == np.shape(expected)
    np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance)


@pytest.mark.parametrize(
    "case",
    [
        "ols",
        "single",
        "grid",
        "grid_eps",
        "heldback",
        "weighted_single",
        "weighted_grid",
        "degenerate",
        "wide_single",
        "wide_grid",
    ],
)
def test_ridge(golden, case):
    g = golden("ridge")
    own = {name.removeprefix(f"{case}_"): value for name, value in vars(g).items() if name.startswith(case)}
    data = {"degenerate": (g.Xdegenerate, g.y, g.Xdegenerate_new), "wide": (g.Xwide, g.ywide, g.Xwide_new)}
    X, y, Xnew = data.get(case.split("_")[0], (g.X, g.y, g.Xnew))
    sampleclass, w = g.sampleclass if case == "heldback" else [], g.w if "weighted" in case else []
    m = ml.train(ml.ridge(own["lambdas"]), X, y, sampleclass, [], own["eps"], w)
    same(ml.get(m, "lambda"), own["chosen_lambda"])
    same(ml.get(m, "coefficients"), own["coefficients"])
    same(ml.calc(m, []), own.get("yloo_corrected", own.get("yloo")))
    same(ml.calc(m, Xnew), own["pred"])


@pytest.mark.parametrize("i", range(29))
def test_vicinal2(golden, i):
    g = golden("vicinal2")
    m = ml.vicinal2([g.case_kmin[i], g.case_kmax[i]], g.case_norm[i].strip(), g.case_kernel[i], g.case_linear[i])
    m = ml.train(m, g.X, g.y, [], {"exclude": g.case_exclude[i]}, g.case_eps[i], g.w if g.case_weighted[i] else [])
    assert ml.get(m, "k") == g.stored_k[i]
    same(ml.get(m, "metric"), g.metric_weights)
    same(ml.get(m, "lambda") * g.case_linear[i], g.local_lambda[i] * g.case_linear[i])
    same(ml.calc(m, []), g.loo[:, i])
    same(ml.calc(m, g.Xnew), g.pred[:, i])


def test_vicinal2_in_one_dimension_held_back_and_extended(golden):
    g, preset = golden("vicinal2"), ml.vicinal2(*VICINAL[2])
    held_back = ml.train(preset, g.X, g.y, g.sampleclass)
    cases = {
        "oned": ml.train(preset, g.X[:, 0], g.y),
        "heldback": held_back,
        "extended": ml.extend(held_back, g.X, g.y),
    }
    for case, m in cases.items():
        same(ml.calc(m, []), vars(g)[f"{case}_loo"])
        same(ml.calc(m, g.Xnew[:, 0] if case == "oned" else g.Xnew), vars(g)[f"{case}_pred"])
    same(ml.get(held_back, "metric"), g.heldback_metric_weights)


@pytest.mark.parametrize("epochs", [0, 1, 10, 250])
def test_perceptron3(golden, epochs, vector_level):
    g, preset = golden("perceptron3"), ml.perceptron3()

    def parts(n):
        return [vars(g)[f"epochs{n}_{name}"] for name in ("layer1", "layer2", "layer3", "offset")]

    m = trained_perceptron(preset, parts(epochs)[:3], parts(epochs)[3], g.uscalefacs, g.bscalefac[:, None])
    same(ml.calc(m, g.Xnew), vars(g)[f"epochs{epochs}_pred"])
    if epochs in (1, 10):
        start, end = (np.concatenate([np.ravel(part) for part in parts(n)]) for n in (0, epochs))
        X, y = 0.75 * ml.scale(g.X), 0.75 * ml.scale(g.y)
        theta, curves = perceptron.descend({**preset.params, "epochs": epochs}, X, y, 0.0, np.ones(40), 0.0, start)
        same(theta, end, 1e-6)
        same(curves[:, 0] / 40, np.ravel(vars(g)[f"epochs{epochs}_trainerr"]), 1e-6)


def test_baseline(golden):
    g = golden("baseline")
    for i, (eps, mode, weighted) in enumerate(zip(g.case_eps, g.case_errormode, g.case_weighted, strict=True)):
        m, error = ml.train(
            ml.baseline(), np.zeros(31), g.y, [], {"errormode": mode}, eps, g.w if weighted else [], nargout=2
        )
        same([ml.calc(m, [0])[0], error], [g.constant[i], g.trainerr[i]], 2e-4)


@pytest.mark.parametrize("case", ["default", "scaled"])
def test_quadraticbasis(golden, case):
    g = vars(golden("quadraticbasis"))
    m = ml.train(ml.quadraticbasis(), g["X"], g["y"], [], {"scaledata": case == "scaled"})
    (member,) = ml.get(m, "models")
    same(ml.get(member, "coefficients"), g[f"{case}_coefficients"])
    same([ml.get(member, "lambda"), *ml.get(m, "errors")], [g[f"{case}_lambda"], g[f"{case}_errors"]])
    same(ml.calc(m, g["Xnew"]), g[f"{case}_pred"])


def test_ensemble(golden):
    g = golden("ensemble")
    plain = ml.addmodel(ml.ensemble(), [ml.set(ml.ridge(), "coefficients", own) for own in g.member_coefficients.T])
    weighted = ml.set(plain, "weights", g.weights)
    same(ml.calc(plain, g.Xnew, nargout=2)[1], g.member_outputs)
    same([ml.calc(plain, g.Xnew), ml.calc(weighted, g.Xnew)], [g.plain, g.weighted])
    for flag in "robust", "summing":
        same(
            [ml.calc(ml.set(e, flag, 1), g.Xnew) for e in (plain, weighted)],
            [vars(g)[flag], vars(g)[f"{flag}_weighted"]],
        )
    z, Z = ml.calc(ml.set(ml.set(weighted, "uscalefacs", g.uscalefacs), "bscalefac", g.bscalefac), g.Xnew, nargout=2)
    same(np.c_[z, Z], np.c_[g.scaled_weighted, g.scaled_member_outputs])
    e = ml.ensemble()
    for own, weight, columns in zip(g.subspace_member_coefficients.T, g.weights, g.subspaces, strict=True):
        e = ml.addmodel(e, ml.set(ml.ridge(), "coefficients", own), weight, 0.5, columns - 1)
    z, Z = ml.calc(e, g.Xnew, nargout=2)
    same(np.c_[z, Z], np.c_[g.subspace_weighted, g.subspace_member_outputs])


def test_crosstrainensemble(golden):
    g, m = golden("crosstrainensemble"), ml.crosstrainensemble()
    tp = ml.get(m, "trainparams")
    tp.correlated_testsamples = tp.use_models = 1
    tp.modelclasses = [RIDGE, VICINAL, ["vicinal2", [], [10, "man", 0, 0]], ["quadraticbasis", [], []]]
    m = ml.train(m, g.X, g.y, [], tp, 0)
    z, Z = ml.calc(m, g.Xnew, nargout=2)
    order = np.argsort(ml.get(m, "errors"), kind="stable")
    same(z, g.pred)
    same(ml.get(m, "errors")[order], g.errors_sorted)
    same(np.sort(Z, axis=1), np.sort(g.member_pred_sorted, axis=1))


def test_cvensemble(golden):
    g = golden("cvensemble")
    tp = {"correlated_testsamples": 1, "nr_cv_partitions": g.nr_cv_partitions, "modelclasses": [RIDGE, VICINAL]}
    m = ml.train(ml.cvensemble(), g.X, g.y, [], tp, 0)
    same(ml.get(m, "sampleclasses"), g.sampleclasses)
    same(ml.get(m, "errors"), g.errors)
    same(np.column_stack(ml.calc(m, g.Xnew, nargout=2)), np.c_[g.pred, g.member_pred])
    for found in ml.outoftraincalc(m, nargout=3), ml.outoftraincalc(ml.strip(m), g.X, nargout=3):
        same(np.column_stack(found), np.c_[g.oot, g.oot_testflag, g.oot_member_outputs])


@pytest.mark.parametrize(
    "name",
    [
        "ridge",
        "vicinal2",
        "locallinear",
        "perceptron3",
        "quadraticbasis",
        "crosstrainensemble",
        "cvensemble",
        "subspaceensemble",
    ],
)
def test_a_model_that_the_original_trained(golden, goldens, name, tmp_path):
    g, m = golden("trained_models"), ml.load_model(goldens / "trained_models.mat", f"m_{name}")
    et.save(m, tmp_path / "model")
    for copy in m, et.load(tmp_path / "model"), et.ensemble([m, m]):
        same(et.predict(copy, g.Xnew), vars(g)[f"pred_{name}"])
    E, E_bar, A_bar = et.ens_decompose(m, g.X + 0.01, g.y)
    assert pytest.approx(E_bar - A_bar) == E and "4 features" in str(m)
    assert ml.relepsinloss(g.y, ml.calc(ml.train(m, g.X, g.y, [], ml.get(m, "trainparams")), g.X)) < 0.8
