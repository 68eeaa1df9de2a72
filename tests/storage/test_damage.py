"""A damaged file gets a ValueError that names it. Whatever does load may not crash or hang."""

import contextlib
import io
import os
import pickle
import warnings
import zipfile

import numpy as np
import pytest

import entool as et
from entool.storage import archive

MUTATIONS = int(os.environ.get("ENTOOL_MUTATIONS", 25))  # of each kind
ODD_VALUES = [None, -1, 0, 1, 2, 7, 10**6, 2**31, 2**63, 0.5, -1e300, "", "x", True, [], [1], {}, {"$float": "nan"}]


@pytest.fixture
def contents(samples, contents_of, path):
    et.save(samples.trained("classifier"), path)
    return contents_of(path)


def assert_refused(path, cause):
    with pytest.raises(ValueError, match=f"Cannot load .*model.entool: .*{cause}"):
        et.load(path)


def test_the_documented_format_can_be_written_by_others(samples, contents, path):
    contents.arrays = [array.astype(array.dtype.newbyteorder(">"), order="F") for array in contents.arrays]
    contents.write(path, compression=zipfile.ZIP_DEFLATED)
    X = samples.rows(5, 1)[0]
    assert samples.answers(et.load(path), X) == samples.answers(samples.trained("classifier"), X)


def test_truncated(contents, path):
    whole = path.read_bytes()
    for length in [*range(0, len(whole), 997), len(whole) - 1]:
        path.write_bytes(whole[:length])
        assert_refused(path, "truncated")


def test_other_files(path):
    for content, cause in [(pickle.dumps(et.ridge()), "not a zip"), (b"MATLAB 5.0 MAT-file", "load_model")]:
        path.write_bytes(content)
        assert_refused(path, cause)
    with path.open("wb") as file:
        np.savez(file, a=np.ones(3))
    assert_refused(path, "without header.json")


@pytest.mark.parametrize(
    ("version", "cause"),
    [(3, f"entool {et.__version__} wrote it in the newer format version 3.*Upgrade"), ("1", "not a version")],
)
def test_other_versions(contents, path, version, cause):
    contents.header["version"] = version
    contents.write(path)
    assert_refused(path, cause)


def test_altered(contents, path):
    contents.write(path)
    contents = type(contents)(path)
    contents.arrays[-1] = ~contents.arrays[-1]
    contents.write(path, renew=False)
    assert_refused(path, "altered.*checksum")


def test_an_added_entry(contents, path):
    with zipfile.ZipFile(path, "a") as opened:
        opened.writestr("__init__.py", "")
    assert_refused(path, "does not belong")


@pytest.mark.parametrize("depth", [150, 100_000])
def test_too_deep(contents, path, depth):
    contents.document = b'{"schemas": [], "model": ' + b"[" * depth + b"]" * depth + b"}"
    contents.write(path)
    assert_refused(path, "nested too deeply")


def test_oversized(contents, path, monkeypatch):
    contents.arrays[0] = np.zeros(3_000_000)
    contents.write(path, compression=zipfile.ZIP_DEFLATED)
    assert_refused(path, "too large.*would unpack")
    monkeypatch.setattr(archive, "MOST_JSON_BYTES", 10)
    assert_refused(path, "too large.*JSON")
    with pytest.raises(ValueError, match="Cannot save.*too large"):
        et.save(et.ridge(), path)


@pytest.mark.parametrize("shape", [(10**12,), (10**12, 0)])
def test_an_array_that_claims_too_much(contents, path, shape):
    buffer = io.BytesIO()
    np.lib.format.write_array_header_1_0(buffer, {"descr": "<f8", "fortran_order": False, "shape": shape})
    contents.arrays[0] = buffer.getvalue()
    contents.write(path)
    assert_refused(path, "shape")


def test_nothing_is_unpickled_or_imported(contents, path):
    contents.document["model"]["$model"]["kind"] = "os.getcwd"
    contents.write(path)
    assert_refused(path, "no kind is registered")
    contents.arrays[0] = np.array([{}], dtype=object)
    contents.write(path)
    assert_refused(path, "Python objects")


def test_a_changed_byte_is_noticed_or_harmless(samples, path):
    model, rng, refused = samples.trained("tree"), np.random.default_rng(0), 0
    et.save(model, path)
    whole, X = path.read_bytes(), samples.queries(model)
    for at in rng.integers(len(whole), size=10 * MUTATIONS):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 1 << rng.integers(8)]) + whole[at + 1 :])
        try:
            assert samples.answers(et.load(path), X) == samples.answers(model, X)
        except ValueError as error:
            assert "model.entool" in str(error)
            refused += 1
    assert refused > 5 * MUTATIONS


def slots(value):
    """Every (container, key) of a JSON value."""
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from slots(value[key])


def mutated_array(array, rng):
    how = rng.integers(8)
    if how < 4 and array.size and array.dtype.kind in "if":
        limit = np.iinfo(array.dtype).max if array.dtype.kind == "i" else np.inf
        odd = [-1, 0, 1, 99, -99, limit, -limit] + [np.nan] * (array.dtype.kind == "f")
        array = array.copy()
        array.flat[rng.integers(array.size, size=rng.choice([1, array.size]))] = odd[rng.integers(len(odd))]
        return array
    if how < 7 and array.ndim:
        axis = rng.integers(array.ndim)
        length = array.shape[axis]
        return array.take(np.arange(rng.choice([0, length - 1, 3 * length]) * (length > 0)) % max(length, 1), axis)
    return [array.T, array.ravel(), np.zeros(array.shape, np.int8)][rng.integers(3)]


def mutate(contents, rng):
    """Mostly in the state, since that is what kernels read."""
    model = contents.document["model"]["$model"]
    where = (model["state"] or model["core"]) if rng.random() < 0.8 else contents.document
    places = list(slots(where))
    arrays = [container[key] for container, key in places if key == "$array"]
    container, key = places[rng.integers(len(places))]
    if rng.random() < 0.55:
        at = rng.choice(arrays)
        contents.arrays[at] = mutated_array(contents.arrays[at], rng)
    elif rng.random() < 0.15:
        del container[key]
    else:
        container[key] = ODD_VALUES[rng.integers(len(ODD_VALUES))]


def test_mutations_behind_a_renewed_checksum(samples, sample_name, contents_of, path):
    model, rng, refused = samples.trained(sample_name), np.random.default_rng(0), 0
    original = path.with_name("original")
    et.save(model, original)
    X = rng.normal(size=(20, model.schema.n_inputs))
    for _ in range(MUTATIONS):
        contents = contents_of(original)
        mutate(contents, rng)
        contents.write(path)
        try:
            loaded = et.load(path)
        except ValueError as error:
            assert "model.entool" in str(error)
            refused += 1
            continue
        with contextlib.suppress(ValueError), warnings.catch_warnings(action="ignore"):
            assert len(et.predict(loaded, X)) == len(X)
    assert refused
