"""MAT files as MATLAB writes them, with parts that only MATLAB can read."""

import struct

import h5py
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.io import savemat
from scipy.io.matlab import MatlabObject

import entool as et
import entool.matlab as ml

X = np.arange(6.0).reshape(3, 2)
REFERENCE = np.uint32([0xDD000000, 2, 1, 1, 1, 1])  # all that a file holds in the place of an object


def element(code, content):
    return struct.pack("<II", code, len(content)) + content + bytes(-len(content) % 8)


def matrix(class_code, *parts):
    return element(14, element(6, struct.pack("<II", class_code, 0)) + b"".join(parts))


def shape_and_name(shape, name):
    return element(5, struct.pack("<ii", *shape)) + element(1, name.encode())


def an_object(name, kind):
    reference = matrix(13, shape_and_name((6, 1), ""), element(6, REFERENCE.tobytes()))
    return matrix(17, *(element(1, text.encode()) for text in (name, "MCOS", kind)), reference)


def version_5(path):
    savemat(path, {"X": X, "note": "kept"})
    fields = element(5, struct.pack("<i", 8)), element(1, b"dose\0\0\0\0when\0\0\0\0")
    dose = matrix(6, shape_and_name((1, 1), ""), element(9, struct.pack("<d", 2.5)))
    with path.open("ab") as file:
        file.write(an_object("patients", "table") + an_object("title", "string"))
        file.write(matrix(2, shape_and_name((1, 1), "study"), *fields, dose, an_object("", "datetime")))
        file.write(matrix(1, shape_and_name((1, 3), "mixed"), dose, an_object("", "string"), dose))


def version_7_3(path):
    with h5py.File(path, "w", userblock_size=512) as root:
        root.create_group("study").attrs["MATLAB_class"] = np.bytes_("struct")
        for name, value, kind in [
            ("X", X.T, "double"),
            ("note", np.uint16([[ord(letter)] for letter in "kept"]), "char"),
            ("patients", REFERENCE[None], "table"),
            ("title", REFERENCE[None], "string"),
            ("study/dose", [[2.5]], "double"),
            ("study/when", REFERENCE[None], "datetime"),
            ("#refs#/a", [[2.5]], "double"),
            ("#refs#/b", REFERENCE[None], "string"),
        ]:
            root.create_dataset(name, data=value).attrs["MATLAB_class"] = np.bytes_(kind)
        items = [[root[f"#refs#/{name}"].ref] for name in "aba"]
        root.create_dataset("mixed", data=items, dtype=h5py.ref_dtype).attrs["MATLAB_class"] = np.bytes_("cell")
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


@pytest.mark.parametrize("write", [version_5, version_7_3])
def test_what_cannot_be_read_is_named_and_the_rest_loads(write, tmp_path):
    write(tmp_path / "study.mat")
    with pytest.warns(et.EntoolWarning) as caught:
        variables = ml.load(tmp_path / "study.mat")
    (message,) = (str(warning.message) for warning in caught)
    for part in (
        "patients holds the type table: use table2struct",
        "title holds the type string",
        "study.when",
        "mixed{2}",
    ):
        assert part in message
    assert_array_equal(variables.pop("X"), X)
    assert variables == {"note": "kept", "study": {"dose": 2.5}, "mixed": [2.5, None, 2.5]}


def test_a_model_with_whole_numbers_loads(tmp_path):
    """MATLAB stores a whole double in the smallest integer type."""
    fields = np.zeros((1, 1), [("constant", object), ("eps", object)])
    fields["constant"][0, 0], fields["eps"][0, 0] = np.uint8([[3]]), np.uint8([[0]])
    savemat(tmp_path / "m.mat", {"m": MatlabObject(fields, "baseline")})
    assert ml.calc(ml.load_model(tmp_path / "m.mat"), [[1.0]]) == 3
