"""Censored times, against scikit-survival, brute force and simulation."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from outcomes import SLOPES, times
from scipy import optimize, stats

import entool as et

(X, Y), (X_NEW, Y_NEW) = times(300), times(400, 1)


@pytest.fixture(scope="module")
def model():
    return et.crosstrain(X, Y, [et.cox(), et.extra_trees(32)], task="survival", seed=0)


def structured(y):
    return np.array(list(zip(y[:, 1] > 0, y[:, 0], strict=True)), dtype=[("event", bool), ("time", float)])


def fit(model, X, y, **more):
    return et.train(model, X, y, task="survival", seed=0, **more)


@pytest.mark.parametrize("ties", [False, True])
def test_the_baseline_is_kaplan_meier(ties):
    X, y = times(200, ties=ties)
    weights = np.arange(200) % 3 + 1
    time, event = np.repeat(y, weights, axis=0).T
    truth = stats.ecdf(stats.CensoredData.right_censored(time, event == 0)).sf
    model, at = fit(et.baseline(), X, y, weights=weights), np.r_[y[:, 0], np.linspace(0, y[:, 0].max(), 99)]
    assert_allclose(et.predict_survival(model, X[:1], at)[0], truth.evaluate(at), atol=1e-12)
    fine = (np.arange(200_000) + 0.5) / 200_000 * model.horizon
    assert_allclose(et.predict(model, X[:1]), model.horizon * truth.evaluate(fine).mean(), rtol=1e-4)
    assert f"horizon {model.horizon:.6g}" in str(model)


@pytest.mark.parametrize("ties", [False, True])
@pytest.mark.parametrize("penalty", [0, 20])
def test_cox_is_scikit_survivals(ties, penalty):
    peers = pytest.importorskip("sksurv.linear_model")
    X, y = times(200, ties=ties)
    Z = X / X.std(axis=0)
    peer, model = peers.CoxPHSurvivalAnalysis(penalty, ties="efron").fit(Z, structured(y)), fit(et.cox(penalty), X, y)
    assert_allclose(et.coefficients(model).values * X.std(axis=0), peer.coef_, rtol=1e-5)
    if not ties:  # with ties its baseline is Breslow's, and ours Efron's
        at = np.linspace(y[:, 0].min(), model.horizon, 40)
        theirs = np.array([curve(at) for curve in peer.predict_survival_function(Z[:20])])
        assert np.abs(et.predict_survival(model, X[:20], at) - theirs).mean() < 0.001


def test_the_sickest_rows_curves_are_right_from_the_start():
    rng = np.random.default_rng(0)
    x = rng.normal(size=1000)
    time = np.sort(unsorted := rng.exponential(np.exp(-2 * x)))
    model = fit(et.cox(0), x := x[np.argsort(unsorted)], np.c_[time, np.ones(1000)])
    ratios = np.exp(et.coefficients(model).values * x)
    breslow = np.exp(-np.outer(ratios, np.cumsum(1 / ratios[::-1].cumsum()[::-1])))
    assert np.abs(et.predict_survival(model, x, time) - breslow)[:, time <= model.horizon].max() < 0.06


def efron_loss(slopes, X, y, weights):
    risks, total = weights * np.exp(X @ slopes), 0.0
    for time in np.unique(y[y[:, 1] > 0, 0]):
        tied = (y[:, 0] == time) & (y[:, 1] > 0)
        left = risks[y[:, 0] >= time].sum() - np.arange(tied.sum()) / tied.sum() * risks[tied].sum()
        total += weights[tied].mean() * np.log(left).sum() - weights[tied] @ X[tied] @ slopes
    return total


def gradient(function, at, step=1e-4):
    return np.array([(function(at + move) - function(at - move)) / (2 * step) for move in step * np.eye(len(at))])


@pytest.mark.parametrize("robust", [False, True])
def test_coxs_standard_errors_follow_from_the_likelihood(robust):
    X, y = times(60, ties=True)
    groups, weights = np.arange(60) // 3, 1 + robust * (np.arange(60) % 2)
    table = et.coefficients(fit(et.cox(0), X, y, groups=groups if robust else None, weights=weights)).to_frame()

    def slope(slopes, weights=weights):
        return gradient(lambda at: efron_loss(at, X, y, weights), slopes)

    slopes = table.value.to_numpy()
    assert_allclose(slope(slopes), 0, atol=1e-5)
    covariance = np.linalg.inv(gradient(slope, slopes))
    if robust:  # each group's influence, by a small change of its weights
        steps = gradient(lambda factors: slope(slopes, weights * factors[groups]), np.ones(20)) @ covariance
        covariance = 20 / 19 * steps.T @ steps
    assert_allclose(table.stderr, np.sqrt(np.diag(covariance)), rtol=0.02 if robust else 1e-4)
    assert_allclose(table.hazard_ratio, np.exp(slopes))


def test_a_category_without_events_has_no_interval():
    arm = np.where((Y[:, 1] == 0) & (X[:, 2] > 0), "safe", "other")
    with pytest.warns(et.EntoolWarning, match="arm=safe"):
        table = et.coefficients(fit(et.cox(0), {"x": X[:, 0], "arm": arm}, Y)).to_frame()
    assert table.stderr.isna().tolist() == [False, False, True]


@pytest.mark.parametrize(
    ("name", "errors"), [("lognormal", stats.norm), ("loglogistic", stats.logistic), ("weibull", stats.gumbel_l)]
)
def test_aft_maximizes_its_likelihood(name, errors):
    def standardized(theta, X, time):
        return (np.log(time) - theta[0] - X @ theta[1:4]) / np.exp(theta[4])

    def loss(theta):
        u = standardized(theta, X, Y[:, 0])
        return -np.where(Y[:, 1], errors.logpdf(u) - theta[4], errors.logsf(u)).sum()

    best, model = optimize.minimize(loss, np.zeros(5)).x, fit(et.aft(name, penalty=0), X, Y)
    assert model.info["scale"] == pytest.approx(np.exp(best[4]), rel=1e-3)
    for time in model.horizon / 2, model.horizon:
        assert_allclose(et.predict_survival(model, X, time)[:, 0], errors.sf(standardized(best, X, time)), atol=2e-4)


def test_the_metrics_are_scikit_survivals(model):
    peers, y = pytest.importorskip("sksurv.metrics"), structured(Y_NEW)
    found, at = et.validate(model, X_NEW, Y_NEW, time=0.7).metrics, np.linspace(0, model.horizon, 21)[1:]
    free = et.predict_survival(model, X_NEW, 0.7)[:, 0]
    scores = np.r_[0, peers.brier_score(y, y, et.predict_survival(model, X_NEW, at), at)[1]]
    expected = {
        "concordance": peers.concordance_index_censored(y["event"], y["time"], -et.predict(model, X_NEW))[0],
        "brier": np.trapezoid(scores) / 20,
        "auc": peers.cumulative_dynamic_auc(y, y, 1 - free, 0.7)[1],
        "brier_at_time": peers.brier_score(y, y, free, 0.7)[1][0],
        "observed_expected": (1 - et.predict_survival(fit(et.baseline(), X_NEW, Y_NEW), X[:1], 0.7).item())
        / (1 - free.mean()),
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected)


def test_weights_count_as_copies_in_every_metric_also_with_ties(model):
    X, y = times(150, 2, ties=True)
    weights = np.arange(150) % 3 + 1
    copied = et.validate(model, np.repeat(X, weights, axis=0), np.repeat(y, weights, axis=0), time=0.5).metrics
    assert et.validate(model, X, y, weights=weights, time=0.5).metrics == pytest.approx(copied)
    (time, event), risk = y.T, -et.predict(model, X)
    earlier = (event[:, None] > 0) & ((time[:, None] < time) | ((time[:, None] == time) & (event == 0)))
    pairs = earlier * np.outer(weights, weights)
    assert copied["concordance"] == pytest.approx(np.average((1 + np.sign(risk[:, None] - risk)) / 2, weights=pairs))


def test_censoring_does_not_bias_the_metrics_and_a_subgroup_has_its_own(model):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(20_000, 3))
    time, site = rng.exponential(np.exp(-X @ SLOPES)), np.arange(20_000) % 2
    end = rng.exponential(np.where(site, 1.5, 50))
    whole = et.validate(model, X, np.c_[time, np.ones(20_000)], time=1).metrics
    for part in et.validate(model, X, np.c_[np.minimum(time, end), time < end], time=1, by=site).subgroups.values():
        for name in "brier", "auc", "brier_at_time", "calibration_slope", "observed_expected":
            assert part.metrics[name] == pytest.approx(whole[name], rel=0.05)


def test_a_follow_up_that_ends_for_all_is_judged_at_its_end_and_no_further(model):
    time = np.random.default_rng(0).exponential(np.exp(-X_NEW @ SLOPES))
    cut = np.c_[np.minimum(time, 0.5), time <= 0.5]
    judged, risk = et.validate(model, X_NEW, cut, time=0.5), 1 - et.predict_survival(model, X_NEW, 0.5)[:, 0]
    assert judged.metrics["brier_at_time"] == pytest.approx(np.mean((risk - cut[:, 1]) ** 2))
    assert judged.net_benefit(0.3) == pytest.approx(np.mean((risk >= 0.3) * np.where(cut[:, 1], 1, -3 / 7)))
    assert "ends before the horizon" in str(judged)
    assert np.isnan(et.validate(model, X_NEW, cut, time=0.6).metrics["auc"])
    assert fit(et.cox(), X_NEW, cut).horizon == 0.5


def test_a_short_follow_up_is_not_taken_for_a_small_error(model):
    end = np.array([100, 0.5, 0.05])[site := np.arange(400) % 3]
    with pytest.warns(et.EntoolWarning, match="subgroups 1, 2 ends long before"):
        parts = et.validate(
            model, X_NEW, np.c_[np.minimum(Y_NEW[:, 0], end), Y_NEW[:, 1] * (Y_NEW[:, 0] < end)], by=site
        ).subgroups
    assert parts[0].horizon == model.horizon and 0.4 < parts[1].horizon <= 0.5
    assert np.isnan([parts[2].value, *parts[2].interval("brier")]).all() and "None was followed" in str(parts[2])


def test_the_intervals_hold_their_level(model):
    truth = et.validate(model, *times(40_000, 99), time=0.7).metrics
    samples = [et.validate(model, *times(120, seed), time=0.7) for seed in range(100, 160)]
    for name, value in truth.items():
        bounds = np.array([sample.interval(name, 0.9) for sample in samples])
        assert np.mean((bounds[:, 0] <= value) & (value <= bounds[:, 1])) >= 0.8, name
        assert np.median(np.diff(bounds)) < 5.5 * np.std([sample.metrics[name] for sample in samples]), name


def test_everything_is_read_off_the_mean_of_the_members_curves(model):
    at = np.linspace(0, model.horizon, 4001)
    curves = et.predict_survival(model, X_NEW[:5], at)
    assert_allclose(
        np.tensordot(model.weights, [et.predict_survival(m, X_NEW[:5], at) for m in model.members], 1), curves
    )
    assert_allclose(et.predict(model, X_NEW[:5]), np.trapezoid(curves, at), rtol=1e-3)
    members = et.predict_members(model, X_NEW[:5], time=at[999])
    assert_allclose(members @ model.weights, curves[:, 999])
    assert_allclose(
        et.disagreement(model, X_NEW[:5], time=at[999]) ** 2, (members - curves[:, [999]]) ** 2 @ model.weights
    )
    explained = et.explain(model, X_NEW[:5], time=at[999])
    assert_allclose(explained.values.sum(axis=1) + explained.base, curves[:, 999])
    assert_array_equal(et.predict_survival(model, X_NEW[:5], at[::-1]), curves[:, ::-1])
    assert np.ptp(model.info["test"][Y[:, 1] > 0].sum(axis=0)) <= 1


def test_a_members_temperature_is_in_its_coefficients(model):
    member = next(member for member in model.members if member.kind == "cox")
    found, free = et.coefficients(member), et.predict_survival(member, X_NEW, model.horizon)[:, 0]
    assert_allclose(X_NEW @ found.values + found.intercept, np.log(-np.log(free)), atol=1e-8)


def test_hazards_that_cross_are_found():
    rng = np.random.default_rng(0)
    arm = np.arange(600) % 2
    time = rng.weibull(np.where(arm, 0.6, 2.5))
    model = fit(et.crosstraining(), np.c_[arm, rng.normal(size=600)], np.c_[np.minimum(time, 2), time < 2])
    early, late = np.diff(et.predict_survival(model, [[0, 0], [1, 0]], [0.4, 1.6]), axis=0)[0]
    assert early < -0.2 and late > 0.1


def test_genes_outnumber_events():
    rng = np.random.default_rng(0)
    factors = rng.normal(size=(500, 8))
    genes = factors @ rng.normal(size=(8, 2000)) + 2 * rng.normal(size=(500, 2000))
    time = rng.exponential(np.exp(-factors[:, 0]))
    y = np.c_[np.minimum(time, 0.6), time < 0.6]
    assert y[:110, 1].sum() < 60
    assert (
        et.validate(fit(et.crosstraining(), genes[:110], y[:110]), genes[110:], y[110:]).metrics["concordance"] > 0.66
    )


def test_noise_is_not_taken_for_skill():
    found = [
        et.generalization_error(fit(kind, times(80, seed + 50)[0], times(80, seed)[1])).metrics["concordance"]
        for seed in range(12)
        for kind in (et.cox(), et.crosstraining([et.cox(), et.extra_trees(16)]))
    ]
    assert np.mean(found) == pytest.approx(0.5, abs=0.035)
    assert et.crossvalidate(et.baseline(), X, Y, task="survival", seed=0).metrics["concordance"] == 0.5


def test_models_with_other_horizons_are_compared_up_to_the_earliest(model):
    short = fit(et.cox(), X, np.c_[np.minimum(Y[:, 0], 1), Y[:, 1] * (Y[:, 0] <= 1)])
    result = et.compare({"long": model, "short": short}, X_NEW[Y_NEW[:, 0] < 9], Y_NEW[Y_NEW[:, 0] < 9], retrain=False)
    assert result["long"].horizon == 1 and result["long"].value == pytest.approx(result["short"].value, rel=0.05)


def test_without_rows_no_event_time_is_kept():
    def kept(keep_rows):
        model = et.crosstrain(X, Y, [et.cox()], task="survival", keep_rows=keep_rows, seed=0)
        return np.isin(Y[:, 0], np.hstack(list(model.schema.task_state.values()))).sum()

    assert kept(True) >= Y[:, 1].sum() and kept(False) <= 1  # the horizon


@pytest.mark.parametrize("order", [Y[:, 0], -Y[:, 1], np.where(Y[:, 1], np.arange(300) / 100, Y[:, 0])])
def test_a_sorted_file_is_no_drift(order):
    rows = np.argsort(order, kind="stable")
    assert et.generalization_error(fit(et.cox(), X[rows], Y[rows])).metrics["concordance"] > 0.65


def test_the_plot_counts_those_at_risk(model):
    ax = et.plot_survival(model, X_NEW, Y_NEW, risk_groups=2)
    high = et.predict(model, X_NEW) < np.median(et.predict(model, X_NEW))
    written = [text.get_text() for text in ax.texts]
    assert written[written.index("high risk") + 1 :] == [str(np.sum(Y_NEW[high, 0] >= at)) for at in ax.get_xticks()]
    steps, observed = ax.lines[2].get_data()
    assert_allclose(observed, et.predict_survival(fit(et.baseline(), X_NEW[high], Y_NEW[high]), X[:1], steps)[0])
    steps, curve = et.plot_survival(model, X_NEW[:2]).lines[1].get_data()
    assert_allclose(curve, et.predict_survival(model, X_NEW[1], steps)[0])
    roc = et.plot_roc(model, X_NEW, Y_NEW, time=0.7).lines[0]
    assert np.trapezoid(*roc.get_data()[::-1]) == pytest.approx(
        et.validate(model, X_NEW, Y_NEW, time=0.7).metrics["auc"]
    )


TIME, EVENT = Y.T


@pytest.mark.parametrize(
    "y",
    [
        structured(Y),
        structured(Y)[["time", "event"]],
        pd.DataFrame({"days": TIME, "died": EVENT > 0}),
        pd.DataFrame({"days": TIME, "died": EVENT}).astype({"died": "Int64"}),
        {"days": TIME.tolist(), "died": EVENT.tolist()},
    ],
)
def test_every_layout_gives_the_same_model(y):
    model = et.train(et.cox(), X, y, task=None if isinstance(y, np.ndarray) else "survival")
    assert_array_equal(et.predict(model, X), et.predict(fit(et.cox(), X, Y), X))
    assert et.validate(model, X_NEW, Y_NEW).value == et.validate(model, X_NEW, structured(Y_NEW)).value


@pytest.mark.parametrize(
    ("y", "words"),
    [
        (np.c_[TIME - 0.1, EVENT], "negative time"),
        (np.c_[TIME, 0 * EVENT], "no events"),
        (np.c_[0 * TIME, EVENT], "Every time"),
        (np.c_[EVENT, TIME], "swapped"),
        (pd.DataFrame({"died": EVENT > 0, "days": TIME}), "swapped"),
        (np.c_[TIME, EVENT + 1], "event == 2"),
        (np.c_[TIME, EVENT * (1 + (X[:, 0] > 0))], "Competing risks"),
        ({"days": TIME, "status": np.where(EVENT, "dead", "alive")}, "'status'.*== 'dead'"),
        (pd.DataFrame({"days": pd.to_timedelta(TIME, "D"), "died": EVENT}), "dt.days"),
        (np.c_[np.r_[np.nan, TIME[1:]], EVENT], "missing in row 0"),
        (np.c_[np.r_[np.inf, TIME[1:]], EVENT], "inf"),
        (TIME, "two columns"),
        (np.c_[0 * TIME, Y], "Late entry"),
    ],
)
def test_a_wrong_y_says_what_to_change(y, words):
    with pytest.raises(ValueError, match=words):
        fit(et.cox(), X, y)


def test_what_is_probably_a_mistake_warns(model):
    with pytest.warns(et.EntoolWarning, match="task='survival'"):
        assert et.predict(et.train(et.ridge(), X, Y), X).shape == (300, 2)
    et.train(et.ridge(), X, Y, task="regression")
    with pytest.warns(et.EntoolWarning, match="1 minus it"):
        fit(et.cox(), X, {"AVAL": TIME, "CNSR": 1 - EVENT})
    with pytest.warns(et.EntoolWarning, match="look like dates"):
        fit(et.cox(), X, np.c_[20200101 + np.arange(300) % 28, EVENT])
    with pytest.warns(et.EntoolWarning, match="copy of y"):
        fit(et.cox(), np.c_[X, TIME], Y)
    with pytest.warns(et.EntoolWarning, match="same unit"):
        et.validate(model, X_NEW, Y_NEW * [365, 1])
    with pytest.warns(et.EntoolWarning, match="nothing is known"):
        et.predict_survival(model, X, [1, 365])


def test_a_wrong_question_is_refused(model):
    values = et.train(et.ridge(), X, TIME)
    for call, words in [
        (lambda: et.predict_survival(model, X, [-1]), "at least 0"),
        (lambda: et.predict_survival(values, X, [1]), "task='survival'"),
        (lambda: et.predict_interval(model, X), "predict_survival"),
        (lambda: et.generalization_error(model, time=365), "after the follow-up"),
        (lambda: et.generalization_error(values, time=1), "survival"),
        (lambda: et.ensemble([model, fit(et.cox(), X_NEW, Y_NEW)]), "different y"),
        (lambda: et.plot_predictions(model), "plot_survival"),
        (lambda: et.coefficients(fit(et.aft(), X, Y)), "cox"),
    ]:
        with pytest.raises(ValueError, match=words):
            call()
