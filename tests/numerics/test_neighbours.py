import _thread
import pickle
import signal
import threading
from pathlib import Path

import numpy as np
import pytest
import scipy.io

import entool as et
from entool.numerics import search_tree
from entool.runtime import checks

NORMS = search_tree.NORMS


def all_distances(points, queries, norm):
    """Summed over the columns in order, as the kernels do, so that even ties agree."""
    total = np.zeros((len(queries), len(points)))
    for ours, theirs in zip(np.asarray(queries, float).T, np.asarray(points, float).T, strict=True):
        gap = np.abs(ours[:, None] - theirs)
        if norm == "maximum":
            total = np.maximum(total, gap)
        else:
            total += {"euclidean": gap * gap, "manhattan": gap, "hamming": gap > 0}[norm]
    return np.sqrt(total) if norm == "euclidean" else total


def assert_nearest(points, queries, k, norm="euclidean", windows=None):
    truth, rows = all_distances(points, queries, norm), np.arange(len(points))
    if windows is not None:
        truth[(windows[:, :1] <= rows) & (rows <= windows[:, 1:])] = np.inf
    order = np.argsort(truth, axis=1, kind="stable")
    index = et.nn_prepare(points, norm)
    indices, distances = et.nn_search(index, queries, k, exclude=windows)
    np.testing.assert_array_equal(indices, order[:, :k])
    np.testing.assert_array_equal(distances, np.take_along_axis(truth, order[:, :k], axis=1))
    inside, lengths = et.range_search(index, queries, distances[:, -1], exclude=windows)
    for at, radius in enumerate(distances[:, -1]):
        assert inside[at].tolist() == order[at, : np.sum(truth[at] <= radius)].tolist()
        assert lengths[at].tolist() == truth[at, inside[at]].tolist()


@pytest.mark.parametrize("norm", NORMS)
def test_random_problems_agree_with_brute_force(norm, vector_level):
    rng = np.random.default_rng(0)
    for trial in range(36):
        n, dim = rng.choice([1, 2, 15, 16, 17, 128, 129, 400, 1100]), rng.choice([1, 2, 3, 7, 20])
        both = rng.normal(size=(n + 40, 2 * dim)) * 2
        both = [both, both.round().astype(np.int16), np.asfortranarray(both, "f4"), both[rng.integers(5, size=n + 40)]]
        both = both[trial % 4][::-1, ::2]
        if trial % 5 == 0:
            both[:, 0] = 3
        first = rng.integers(-3, n, size=(40, 1))
        windows = first + [0, n // 4] if trial % 3 == 0 and n > 2 else None
        assert_nearest(
            both[:n], both[n:], rng.integers(1, 2 + min(n // 2, rng.choice([5, 600]))) if n > 1 else 1, norm, windows
        )


CLOUDS = {
    "plain": lambda X, rng: X,
    "far from the origin": lambda X, rng: X + 1e12,
    "tight clusters": lambda X, rng: 1e-9 * X + 1e3 * X[rng.integers(4, size=len(X))],
    "small clusters": lambda X, rng: 1e-7 * X + X[rng.integers(300, size=len(X))],
    "an outlier": lambda X, rng: X * np.where(np.arange(len(X)) == 5, 1e30, 1)[:, None],
    "a lattice": lambda X, rng: np.sign(X),
    "copies": lambda X, rng: X[rng.integers(200, size=len(X))],
}


@pytest.mark.parametrize("cloud", CLOUDS)
@pytest.mark.parametrize("k", [1, 10, 37])
def test_many_dimensions_stay_exact(cloud, k, vector_level):
    rng = np.random.default_rng(1)
    X = CLOUDS[cloud](rng.normal(size=(1301, 24)), rng)
    assert_nearest(X[:1201], X[1150:], k, windows=np.arange(1150, 1301)[:, None] + [-3, 3] if k == 10 else None)


@pytest.mark.parametrize("unit", [2.0**-900, 2.0**900])
def test_extreme_units_give_the_same_answer(unit):
    X = np.random.default_rng(2).normal(size=(50, 3))
    indices, distances = et.nn_search(et.nn_prepare(X), k=3)
    index = et.nn_prepare(X * unit)
    np.testing.assert_array_equal(et.nn_search(index, k=3), (indices, distances * unit))
    np.testing.assert_array_equal(et.range_search(index, None, distances[:, 2] * unit), (indices, distances * unit))


def test_a_large_search_agrees_with_scipy_on_any_number_of_threads():
    from scipy.spatial import KDTree

    points, queries = np.split(np.random.default_rng(3).normal(size=(73_000, 3)), [70_000])
    distances, indices = KDTree(points).query(queries, 4)
    for n_jobs in (1, 3):
        found = et.nn_search(et.nn_prepare(points, n_jobs=n_jobs), queries, 4, n_jobs=n_jobs)
        np.testing.assert_array_equal(found[0], indices)
        np.testing.assert_allclose(found[1], distances, rtol=1e-14)


@pytest.mark.parametrize(("norm", "name"), [("euclidean", "eucl"), ("manhattan", "man"), ("maximum", "max")])
def test_goldens(norm, name):
    golden = scipy.io.loadmat(Path(__file__).parents[1] / "goldens/neighbours.mat", squeeze_me=True)
    index, rows = et.nn_prepare(golden["points"], norm), golden["query_index"].astype(int) - 1
    found = {
        "query": et.nn_search(index, golden["queries"], 5),
        "self": [part[rows] for part in et.nn_search(index, k=5)],
        "exclude": [part[rows] for part in et.nn_search(index, k=5, exclude=golden["exclude"])],
    }
    for case, (indices, distances) in found.items():
        np.testing.assert_array_equal(indices + 1, golden[f"{name}_{case}_nn"])
        np.testing.assert_allclose(distances, golden[f"{name}_{case}_dist"], atol=1e-12)
    inside = et.range_search(index, golden["queries"], golden["radius"])[0]
    members = [np.flatnonzero(row).tolist() for row in golden[f"{name}_range_query_member"]]
    assert [sorted(part) for part in inside] == members


def test_shapes_and_ownership():
    points = np.array([0.0, 1.0, 5.0])
    index = et.nn_prepare(points)
    points[:] = 9
    index = pickle.loads(pickle.dumps(index))
    assert et.nn_search(index, [4, 0.4])[0].tolist() == [[2], [0]]
    assert et.nn_search(et.nn_prepare(np.eye(3)), [0, 1, 0])[0].tolist() == [[1]]
    assert et.nn_search(index, [], 2)[0].shape == (0, 2)
    assert et.range_search(index, [], 1) == ([], [])
    assert [len(part) for part in et.range_search(index, None, 100, exclude=10**30)[0]] == [0, 0, 0]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda index: et.nn_prepare([]), "not empty"),
        (lambda index: et.nn_prepare([[1, 2], [np.nan, 3]]), "nan at position 1"),
        (lambda index: et.nn_prepare(["a"]), "numbers"),
        (lambda index: et.nn_prepare([1], "eucl"), "Did you mean 'euclidean'"),
        (lambda index: et.nn_search(np.eye(3), np.eye(3), 1), "nn_prepare"),
        (lambda index: et.nn_search(index, [[1, 2]], 1), "3 columns"),
        (lambda index: et.nn_search(index, [1e200, 0, 0], 1), "too far"),
        (lambda index: et.nn_search(index, np.eye(3), 0), "at least 1"),
        (lambda index: et.nn_search(index, np.eye(3), 4), "only 3 points"),
        (lambda index: et.nn_search(index, None, 1, exclude=1), "leaves out 3"),
        (lambda index: et.nn_search(index, [1, 2, 3], 1, exclude=0), "one query for each"),
        (lambda index: et.nn_search(index, None, 1, exclude=[0, 1]), r"\(3, 2\)"),
        (lambda index: et.range_search(index, None, -1), "at least 0"),
        (lambda index: et.range_search(index, None, [1, 2]), "each of 3"),
        (lambda index: et.nn_search(et.nn_prepare(np.arange(30_000)), k=20_000), "GiB.*smaller k"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call(et.nn_prepare(np.eye(3)))


def test_too_many_points_in_range_are_refused(monkeypatch):
    monkeypatch.setattr(checks, "MEMORY_LIMIT", 10**6)
    with pytest.raises(ValueError, match="smaller radius"):
        et.range_search(et.nn_prepare(np.zeros(1000)), None, 1)


def test_ctrl_c_stops_a_search(request):
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background jobs ignore it
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    index = et.nn_prepare(np.random.default_rng(4).normal(size=(40_000, 30)), "manhattan")
    timer = threading.Timer(0.05, _thread.interrupt_main)
    with pytest.raises(KeyboardInterrupt):
        timer.start()
        et.nn_search(index)
    timer.join()


@pytest.mark.parametrize("part", ["leaves", "boxes", "first_rows", "rows"])
def test_a_damaged_tree_is_refused(part):
    X = np.random.default_rng(5).normal(size=(300, 2))
    tree = search_tree.build_tree(X, "euclidean")
    with pytest.raises(ValueError, match="do not fit"):
        search_tree.nearest({**tree, part: tree[part][: len(tree[part]) // 2]}, X, 3)
