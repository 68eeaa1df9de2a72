"""The zip: a header with the version and a checksum, one JSON document, and numbered arrays."""

from __future__ import annotations

import hashlib
import io
import json
import math
import zipfile
from collections.abc import Iterator, Sequence
from typing import IO, Any

import numpy as np

from entool.runtime.checks import MEMORY_LIMIT
from entool.runtime.version import VERSION

FORMAT, FORMAT_VERSION = "entool", 2
HEADER, DOCUMENT = "header.json", "model.json"
PLAIN_DTYPES = "biufcSUmM"

MOST_JSON_BYTES = 256 * 2**20
# `save` does not compress, but a file may have been zipped again. Real models shrink far less than this.
MOST_INFLATION, FREE_INFLATION_BYTES = 50, 16 * 2**20


class Refused(ValueError):
    """Its message is the cause, to which `save` and `load` add the name of the file."""


def write_archive(file: IO[bytes], document: Any, arrays: Sequence[np.ndarray]) -> None:
    text = json.dumps(document, allow_nan=False, separators=(",", ":")).encode()
    _check_sizes(len(text), len(text) + sum(array.nbytes + 256 for array in arrays))
    checksum = hashlib.sha256()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in _entries(text, arrays):
            checksum.update(content)
            archive.writestr(_undated(name), content)
        header = {"format": FORMAT, "version": FORMAT_VERSION, "entool": VERSION, "sha256": checksum.hexdigest()}
        archive.writestr(_undated(HEADER), json.dumps(header))


def read_archive(file: IO[bytes]) -> tuple[int, Any, list[np.ndarray]]:
    """The format version, the document and the arrays. Sizes are checked before anything is unpacked."""
    with _opened(file) as archive:
        entries = [entry for entry in archive.infolist() if not entry.is_dir()]
        _check_entries(entries, file.seek(0, io.SEEK_END))
        header = _checked_header(json.loads(_content(archive, HEADER)))
        names = [_array_name(at) for at in range(len(entries) - 2)]
        if odd := {entry.filename for entry in entries} ^ {HEADER, DOCUMENT, *names}:
            raise Refused(f"it was altered: the entry {min(odd)!r:.60} is missing, or does not belong.")
        text = _content(archive, DOCUMENT)
        checksum, arrays = hashlib.sha256(text), []
        for name in names:
            content = _content(archive, name)
            checksum.update(content)
            arrays.append(_array_from(content, name))
    document = json.loads(text)
    if checksum.hexdigest() != header.get("sha256"):
        raise Refused("it was altered or damaged after it was saved, as its checksum shows. Get a fresh copy.")
    return header["version"], document, arrays


def _array_name(number: int) -> str:
    return f"arrays/{number}.npy"


def _entries(text: bytes, arrays: Sequence[np.ndarray]) -> Iterator[tuple[str, bytes]]:
    yield DOCUMENT, text
    for number, array in enumerate(arrays):
        buffer = io.BytesIO()
        np.lib.format.write_array(buffer, array, version=(1, 0), allow_pickle=False)
        yield _array_name(number), buffer.getvalue()


def _undated(name: str) -> zipfile.ZipInfo:
    """So that the same model gives the same bytes."""
    entry = zipfile.ZipInfo(name)
    entry.external_attr = 0o644 << 16
    return entry


def _opened(file: IO[bytes]) -> zipfile.ZipFile:
    opening = file.read(6)
    try:
        return zipfile.ZipFile(file)
    except zipfile.BadZipFile:
        if b"PK\x03\x04".startswith(opening[:4]):
            raise Refused(
                "it is truncated: the zip's table of contents is missing or damaged. Get a fresh copy."
            ) from None
        advice = " For a MATLAB file, use entool.matlab.load_model." if opening == b"MATLAB" else ""
        raise Refused(f"it is not a zip, so entool's save did not write it.{advice}") from None


def _check_sizes(of_json: int, of_all: int) -> None:
    for what, size, limit in (("JSON", of_json, MOST_JSON_BYTES), ("contents", of_all, MEMORY_LIMIT)):
        if size > limit:
            raise Refused(f"it is too large: {size / 2**20:,.0f} MiB of {what}, and the limit is {limit >> 20:,} MiB.")


def _check_entries(entries: list[zipfile.ZipInfo], file_size: int) -> None:
    if HEADER not in (entry.filename for entry in entries):
        raise Refused(f"it is a zip without {HEADER}, so entool's save did not write it.")
    unpacked = sum(entry.file_size for entry in entries)
    _check_sizes(sum(entry.file_size for entry in entries if entry.filename.endswith(".json")), unpacked)
    if unpacked > FREE_INFLATION_BYTES + MOST_INFLATION * file_size:
        raise Refused(f"it is too large: its {file_size:,} bytes would unpack to {unpacked:,}.")
    if any(entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for entry in entries):
        raise Refused("it was altered: only stored and deflated entries can be read.")


def _content(archive: zipfile.ZipFile, name: str) -> bytes:
    with archive.open(name) as entry:
        return entry.read(archive.getinfo(name).file_size + 1)  # without a size, all would be inflated at once


def _checked_header(header: Any) -> dict[str, Any]:
    if not isinstance(header, dict) or header.get("format") != FORMAT:
        raise Refused(f"its {HEADER} is not entool's.")
    version = header.get("version")
    if type(version) is not int or version < 1:
        raise Refused(f"its format version, {version!r:.40}, is not a version.")
    if version > FORMAT_VERSION:
        raise Refused(
            f"entool {header.get('entool')!s:.40} wrote it in the newer format version {version}, and this entool, "
            f"{VERSION}, reads up to {FORMAT_VERSION}. Upgrade entool."
        )
    return header


def _array_from(content: bytes, name: str) -> np.ndarray:
    """`np.load` would allocate whatever shape the header claims."""
    buffer = io.BytesIO(content)
    np.lib.format.read_magic(buffer)
    shape, by_columns, dtype = np.lib.format.read_array_header_1_0(buffer)
    if dtype.kind not in PLAIN_DTYPES:
        raise Refused(f"it was altered: {name} holds Python objects or records, which are never loaded.")
    filled = math.prod(shape) * dtype.itemsize == len(content) - buffer.tell()
    if not filled or math.prod(max(1, length) for length in shape) > MEMORY_LIMIT:  # even if it is empty
        raise Refused(f"it was altered: {name} does not hold the shape {shape} that it claims.")
    view = np.ndarray(shape, dtype, content, buffer.tell(), order="F" if by_columns else "C")
    array = view.astype(dtype.newbyteorder("="), order="C")
    array.flags.writeable = False
    return array
