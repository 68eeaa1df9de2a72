import numpy as np
import pytest

import entool as et
import entool.matlab as ml


def same(found, expected, tolerance=1e-8):
    assert np.shape(found) == np.shape(expected)
    np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance)


def test_scale(golden):
    g = golden("scale")
    for case, X, mode in ("minmax", g.X, 0), ("std", g.X, 1), ("const_minmax", g.Xconst, 0), ("const_std", g.Xconst, 1):
        Z, f = ml.scale(X, [], mode, nargout=2)
        same(Z, vars(g)[f"{case}_scaled"])
        same(f, vars(g)[f"{case}_factors"])
        same(ml.descale(Z, f), X)
        if case != "const_std":
            same(ml.scale(g.Xnew, f), vars(g)[f"{case}_new_scaled"])


def test_losses(golden):
    g = golden("losses")
    for name in "epsinloss", "relepsinloss":
        same([getattr(ml, name)(g.y, g.yhat, eps) for eps in g.eps], vars(g)[name])
        same([getattr(ml, name)(g.y[None], g.yhat[:, None], eps, g.w) for eps in g.eps], vars(g)[f"{name}_weighted"])
    with pytest.warns(et.EntoolWarning, match="mean"):
        same(ml.relepsinloss(g.y_const, g.yhat), g.relepsinloss_const)
    for mode, (y, z) in enumerate([(g.y, g.yhat), (g.y, g.yhat), (g.y01, g.yhat01)]):
        found = np.stack([ml.loss(y, z, eps, mode, nargout=2) for eps in g.eps], axis=2)
        same(found, [vars(g)[f"loss_mode{mode}"], vars(g)[f"negderiv_mode{mode}"]])
    same(ml.regression_error(g.y, g.yhat, nargout=3), [g.rel_mse, g.rel_mad, g.corr_coeff])


def test_ranks_information_and_boxes(golden):
    g = golden("ranks_mutinfo")
    ranks, constant = ml.ranktransform(g.X, nargout=2)
    same(ranks, g.X_ranks)
    same(constant, [g.constant_columns - 1])
    same(ml.ranktransform(g.y), g.y_ranks)
    same(ml.fastmutinfo(g.X, g.y), g.mutinfo_raw)
    same(ml.fastmutinfo(g.X_ranks, g.y_ranks), g.mutinfo_ranks)
    same(ml.boxcount(g.box_points, g.box_partitions, nargout=3), [g.box_capacity, g.box_information, g.box_correlation])


@pytest.mark.parametrize("case", ["equal", "integer", "matrix", "vector"])
def test_weightedmedian(golden, case):
    g = vars(golden("weightedmedian"))
    same(ml.weightedmedian(g["X"], g[f"w_{case}"]), g[f"median_{case}"])


def test_partitions(golden):
    g = golden("partitions")
    training, test = ml.dissemble(g.sampleclass, 24, nargout=2)
    same(training, g.train_index - 1)
    same(test, g.test_index - 1)
    same(ml.getsampleclass(np.zeros(23), g.block_partitions, g.block_frac_test, 1), g.block_sampleclass)


def test_small_tools_and_test_functions(golden):
    g = golden("smalltools")
    same(ml.mad(g.X), g.mad)
    same(ml.movav(g.X, g.movav_length), g.movav)
    same(ml.movav(g.X, g.movav_window), g.movav_windowed)
    same(ml.akimaspline(g.knots_x, g.knots_y, g.spline_at), g.akimaspline)
    same(ml.cubicspline(g.knots_x, g.knots_y, g.spline_at), g.cubicspline)
    same(ml.smooth(g.X[:, 0], g.smooth_n), g.smooth)
    g = golden("testfunctions")
    same(ml.peaks(*g.peaks_X.T), g.peaks_y)
    same(ml.ramp_hill(*g.ramp_hill_X.T, nargout=2)[1], g.ramp_hill_y)
    g = golden("ridge")
    same(ml.linreg(g.X, g.y), g.linreg_coefficients)
    same(ml.linreg(g.X, g.y, g.linreg_mu), g.linreg_mu_coefficients)


@pytest.mark.parametrize("norm", ["eucl", "man", "max"])
def test_neighbours(golden, norm):
    g = golden("neighbours")
    index, rows = ml.nn_prepare(g.points, norm), g.query_index - 1
    for case, Q, last in ("query", g.queries, []), ("self", rows, 0), ("exclude", rows, g.exclude):
        found, distances = ml.nn_search(g.points, index, Q, g.k, last, nargout=2)
        same(found, vars(g)[f"{norm}_{case}_nn"] - 1)
        same(distances, vars(g)[f"{norm}_{case}_dist"])
        if case != "self":
            counts, near = ml.range_search(g.points, index, Q, g.radius, last, nargout=2)
            same(counts, vars(g)[f"{norm}_range_{case}_count"])
            same([np.isin(np.arange(200), own) * 1 for own, _ in near], vars(g)[f"{norm}_range_{case}_member"])
    same(ml.nn_search(g.points, index, rows, 1, -1)[:, 0], rows)
    same(ml.nn_search(g.points, index, rows, g.k, np.c_[rows - 20, rows + 20]), vars(g)[f"{norm}_exclude_nn"] - 1)


def test_generators(golden):
    g = golden("generators")
    same(ml.henon(25, g.henon_params), g.henon, 1e-6)
    same(ml.baker(25, g.baker_params), g.baker, 1e-6)
    same(ml.tentmap(25, g.tentmap_params), g.tentmap, 1e-6)
    same(ml.tentmap(25, g.tentmap_general_params), g.tentmap_general, 1e-6)
    for mode, expected in enumerate([g.lorenz, g.chua_double_scroll, g.chua_five_scroll, g.duffing, g.roessler]):
        same(ml.chaosys(60, g.ode_step, g.ode_initial, mode), expected, 1e-5)


def test_analyses_of_time_series(golden):
    g = golden("timeseries")
    E, queries = et.embed(g.series, 5), g.query_index - 1
    P = E[:, :2]
    for k in 1, 3:
        same(ml.cao(E, queries, k, nargout=2), [vars(g)[f"cao_k{k}_E"], vars(g)[f"cao_k{k}_Estar"]])
    for flag, case in enumerate(["eucl_earlier", "max_earlier", "eucl_all", "max_all"]):
        shares, radii, pairs = ml.corrsum(P, queries, g.corrsum_range, g.exclude, g.corrsum_bins, flag, nargout=3)
        same([shares, radii], [vars(g)[f"corrsum_{case}"], g.corrsum_radii])
        assert pairs == vars(g)[f"corrsum_{case}_pairs"]
    same(ml.takens_estimator(P, queries, -g.takens_radius, g.exclude), g.takens)
    same(ml.largelyap(P, queries, g.largelyap_steps, g.largelyap_k, g.exclude), g.largelyap)
    for mode in range(4):
        same(ml.predict(P, g.predict_length, g.predict_k, 1, mode), vars(g)[f"predict_mode{mode}"])


def test_an_akima_spline_through_two_points_is_their_line():
    np.testing.assert_allclose(ml.akimaspline([1, 3], [2, 8], [1, 1.5, 2, 3]), [2, 3.5, 5, 8])
