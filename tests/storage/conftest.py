import hashlib
import io
import json
import runpy
import zipfile
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from entool.core.frozen import Checked

SAMPLES = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[1] / "saved" / "make_samples.py")))
SAMPLES.trained = cache(SAMPLES.trained)


def pytest_generate_tests(metafunc):
    for argument, names in (("sample_name", SAMPLES.sample_names), ("table_kind", SAMPLES.table_kinds)):
        if argument in metafunc.fixturenames:
            metafunc.parametrize(argument, names())


@pytest.fixture
def samples():
    return SAMPLES


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.entool"


class Contents:
    """A saved file, taken apart and put together by the documented format alone."""

    def __init__(self, path):
        with zipfile.ZipFile(path) as archive:
            self.header = json.loads(archive.read("header.json"))
            self.document = json.loads(archive.read("model.json"))
            count = len(archive.namelist()) - 2
            self.arrays = [np.load(io.BytesIO(archive.read(f"arrays/{at}.npy"))) for at in range(count)]

    def write(self, path, renew=True, compression=zipfile.ZIP_STORED):
        """The document and any array may also be given as bytes."""
        text = self.document if isinstance(self.document, bytes) else json.dumps(self.document).encode()
        entries = {"model.json": text}
        for at, array in enumerate(self.arrays):
            buffer = io.BytesIO()
            buffer.write(array) if isinstance(array, bytes) else np.save(buffer, array)
            entries[f"arrays/{at}.npy"] = buffer.getvalue()
        checksum = {"sha256": hashlib.sha256(b"".join(entries.values())).hexdigest()} if renew else {}
        with zipfile.ZipFile(path, "w", compression) as archive:
            for name, content in {"header.json": json.dumps(self.header | checksum), **entries}.items():
                archive.writestr(name, content)


@pytest.fixture
def contents_of():
    return Contents


def same(first, second):
    assert type(first) is type(second) or isinstance(first, str | Checked)
    if is_dataclass(first):
        for field in fields(first):
            same(getattr(first, field.name), getattr(second, field.name))
    elif isinstance(first, Mapping | tuple):
        assert len(first) == len(second)
        for key in first if isinstance(first, Mapping) else range(len(first)):
            same(first[key], second[key])
    elif isinstance(first, np.ndarray):
        np.testing.assert_array_equal(first, second, strict=True)
        assert not second.flags.writeable
    else:
        assert first == second or (first != first and second != second)


@pytest.fixture
def assert_same():
    return same
