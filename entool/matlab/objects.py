"""load_model: the original's objects, as scipy.io.loadmat gives them unsqueezed."""

from __future__ import annotations

import os
from typing import Any

import numpy as np

from entool.core.gate.admission import admit
from entool.core.model import Model, check_trained, with_info, with_record
from entool.core.record import Record
from entool.core.training import rows_to_keep
from entool.legacy.framed import expanded_width
from entool.matlab import constructors, trained
from entool.matlab.arguments import flag, given, indices, is_empty, matrix, vector
from entool.matlab.classes import CLASSES, trainparams_of, with_notes, with_trainparams
from entool.matlab.fields import MOST_COLUMNS, check_factors
from entool.matlab.files import explained, file_named
from entool.matlab.parts import SETTINGS, assembled
from entool.runtime.checks import check_count, check_number
from entool.runtime.messages import listing, suggestion

ENSEMBLES = ("ensemble", "crosstrainensemble", "cvensemble", "subspaceensemble", "quadraticbasis")
# The original stores these but never reads them. Its stored values would change what training does here.
NEVER_IN_FORCE = ("minstepsize", "maxstepsize", "nplus", "nminus")


def load_model(path: str | os.PathLike[str], name: str | None = None) -> Model:
    """A model that the original trained, as an ordinary Model that predicts what it predicted.

    Parameters
    ----------
    path : str or Path
        A MAT file up to version 7. In MATLAB, ``save -v7`` writes one.
    name : str, optional
        The variable. It may be left out if the file holds one object.

    Examples
    --------
    >>> m = ml.load_model(goldens / "trained_models.mat", "m_ridge")
    >>> ml.get(m, "lambda")
    2.0
    """
    from scipy.io import loadmat

    file = file_named(path)
    with explained(file):
        try:
            variables = loadmat(file, appendmat=False)
        except NotImplementedError:
            raise ValueError("version 7.3 does not keep readable objects. In MATLAB, load it and save -v7") from None
    objects = [key for key, value in variables.items() if hasattr(value, "classname")]
    if name is None and len(objects) != 1:
        raise ValueError(
            f"{file} holds {len(objects)} objects. Name one of them: {listing(objects) or 'there is none'}."
        )
    name = objects[0] if name is None else name
    if name not in objects:
        what = "is not an object of the original's" if name in variables else "is not there"
        raise ValueError(f"The variable {name!r} in {file} {what}. {suggestion(name, objects)}")
    with explained(f"{name} in {file}"):
        return _model(variables[name], None)


def _fields(struct: Any) -> dict[str, Any]:
    if struct.size != 1:
        raise ValueError("it is an array of objects. Save them one by one")
    return {name: struct[name].flat[0] for name in struct.dtype.names}


def _plain(value: Any) -> Any:
    """Structs as dicts, cells as lists, and 1 x 1 matrices as numbers."""
    if value.dtype.names:
        return {name: _plain(field) for name, field in _fields(value).items()} if value.size else []
    if value.dtype == object:
        return [_plain(item) for item in value.flat]
    return given(value, [])


def _factors(value: np.ndarray, name: str, width: int | None = None) -> np.ndarray | None:
    return None if is_empty(value) else check_factors(name, value, width)


def _configured(model: Model, fields: dict[str, Any]) -> Model:
    stored = _plain(fields["trainparams"]) if "trainparams" in fields else {}
    known = {name: stored[name] for name in trainparams_of(model) if name in stored and name not in NEVER_IN_FORCE}
    cells = known.pop("modelclasses", [])
    rows = [cells[at : at + 3] for at in range(0, len(cells), 3)]
    # Rows of classes that are unknown here matter only for training anew, not for prediction.
    known |= {"modelclasses": usable} if (usable := [row for row in rows if row[0] in CLASSES]) else {}
    return with_trainparams(model, known)


def _model(value: Any, width: int | None) -> Model:
    """`width` is the number of inputs, where the ensemble around it knows that."""
    name = getattr(value, "classname", None)
    if name not in (*ENSEMBLES, "ridge", "vicinal2", "perceptron3", "baseline"):
        raise ValueError(f"it holds the unknown class {name!r}. Train such a model anew")
    fields = _fields(value)
    if name in ENSEMBLES:
        return _ensemble(name, fields, width)
    if any(is_empty(fields[key]) for key in ("coefficients", "dataset", "net") if key in fields):
        raise ValueError(f"the {name} was saved before it was trained. Make a new one with {name}()")
    if name == "ridge":
        preset = constructors.ridge(fields["lambda"], fields.get("svdcutoff", []))
        yloo = None if is_empty(fields.get("yloo")) else fields["yloo"].astype(float)
        model = trained.trained_ridge(preset, vector("coefficients", fields["coefficients"]), yloo)
    elif name == "vicinal2":
        k = check_count("k", fields["k"].item(), 2) - 1
        arguments = _plain(fields["metricclass"]), fields["type"], fields["linear"]
        preset = _configured(constructors.vicinal2(k, *arguments), fields)
        penalty = check_number("lambda", given(fields["lambda"], 0.0), 0)
        metric, images = vector("metric", fields["metric"]), vector("images", fields["images"])
        model = trained.trained_vicinal(preset, metric, fields["dataset"], images, k, penalty)
    elif name == "perceptron3":
        net = list(fields["net"].flat)
        preset = _configured(constructors.perceptron3([layer.shape[1] for layer in net[:-1]]), fields)
        outputs = _factors(fields["bscalefac"], "bscalefac", 1) if preset.params["scale_outputs"] else None
        inputs = check_factors("uscalefacs", fields["uscalefacs"])
        model = trained.trained_perceptron(preset, net, fields["offset"], inputs, outputs)
        fields["eps"] = fields["eps"] * (1 if outputs is None else np.nan_to_num(outputs[1, 0], posinf=0) / 0.75)
    else:
        model = _baseline(fields, width)
    return with_notes(model, eps=check_number("eps", given(fields.get("eps"), 0.0)))


def _baseline(fields: dict[str, Any], width: int | None) -> Model:
    """An ensemble falls back on it. Its constant is its one number beside eps."""
    # A whole double comes back in the smallest integer type.
    values = [
        value for name, value in fields.items() if name != "eps" and value.size == 1 and value.dtype.kind in "fiu"
    ]
    if len(values) != 1:
        raise ValueError("it holds a baseline whose constant cannot be told from its other fields")
    model = trained.trained_constant(_configured(constructors.baseline(), fields), values[0], width or 1)
    return model if width else with_notes(model, open_width=True)


def _ensemble(name: str, own: dict[str, Any], width: int | None) -> Model:
    fields = own if name == "ensemble" else _fields(own["ensemble"])
    objects, quadratic = list(fields["models"].flat), name == "quadraticbasis"
    if not objects:
        raise ValueError(f"the {name} was saved before it was trained. Make a new one with {name}()")
    inputs = _factors(fields["uscalefacs"], "uscalefacs")
    width = width if inputs is None else inputs.shape[1]
    listed = list(fields["subspaces"].flat if fields["subspaces"].dtype == object else fields["subspaces"])
    subspaces = [None if is_empty(at) else indices("A subspace", at - 1.0, MOST_COLUMNS) for at in listed]
    subspaces += [None] * (len(objects) - len(subspaces))
    if width is None:  # a baseline learns it from its fellows
        others = (value for value, at in zip(objects, subspaces, strict=True) if at is None)
        fellows = (_model(value, None) for value in others if getattr(value, "classname", None) != "baseline")
        width = next((check_trained(fellow)[1].n_inputs for fellow in fellows), None)
    elif quadratic:
        width = expanded_width(width)
    parts = {
        **SETTINGS,
        "models": [
            _model(value, width if at is None else len(at)) for value, at in zip(objects, subspaces, strict=True)
        ],
        "weights": vector("weights", given(fields["weights"], np.ones(len(objects))), len(objects)),
        "errors": np.resize(np.r_[fields["errors"].ravel(), np.full(len(objects), np.nan)], len(objects)),
        "subspaces": subspaces,
        "quadratic": [quadratic] * len(objects),
        "summing": int(flag("summing", fields["summing"])),
        "robust": int(flag("robust", fields.get("robust"))),
        "uscalefacs": inputs,
        "bscalefac": _factors(fields["bscalefac"], "bscalefac", 1),
    }
    model = assembled(_configured(CLASSES[name].constructor(), fields), parts)
    if name == "cvensemble":
        model = with_info(model, sampleclasses=own["sampleclasses"].reshape(-1, len(objects)) != 0)
        if not is_empty(own["urbilder"]):
            data = admit(matrix("urbilder", own["urbilder"]), vector("bilder", own["bilder"]), task="regression")
            model = with_record(with_info(model, rows=len(data)), Record(rows_to_keep(data, every_row=True)))
    return with_notes(model, eps=check_number("eps", given(fields.get("eps"), 0.0)))
