"""Whether a decoded Model hangs together.

The checksum finds accidents, but whoever alters a file can renew it. So the parts that every kind shares are checked
here, and one row is predicted, which lets each kind's own code and kernels object to their arrays.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from entool.core.evaluation import evaluate_model
from entool.core.model import Model, models_in
from entool.core.record import TrainingRows
from entool.core.registry import KINDS
from entool.core.schema import Schema
from entool.core.tasks.task import TASKS, task_of
from entool.core.views import VIEWS
from entool.numerics.confidence import interval_from
from entool.runtime import pool
from entool.runtime.warnings import overhear
from entool.storage.archive import Refused

MOST_COLUMNS = 2**24


def check_sound(model: Any) -> None:
    _require(isinstance(model, Model), "it holds no Model")
    parts = list(_all_models(model))
    for schema in {id(part.schema): part.schema for part in parts if part.schema is not None}.values():
        _check_schema(schema)
    for part in parts:
        _check_fields(part)
    if model.trained and all(KINDS[part.kind].built_in for part in parts):  # a user's kind may dislike a made-up row
        row = np.zeros((1, len(model.schema.input_of_column)))
        outputs = pool.run(lambda: overhear(lambda: evaluate_model(model, row))[0], n_jobs=1)
        _require(outputs.shape == (1, model.schema.n_outputs), "its outputs do not match its schema")


def _require(condition: Any, fault: str) -> None:
    if not condition:
        raise Refused(f"it is damaged: {fault}.")


def _all_models(model: Model) -> Iterator[Model]:
    yield model
    for inner in models_in((model.params, model.state, model.info, model.core)):
        yield from _all_models(inner)


def _is_count(value: Any) -> bool:
    return type(value) is int and 0 < value <= MOST_COLUMNS


def _are_names(names: Any, count: int) -> bool:
    return names is None or (type(names) is tuple and len(names) == count and all(isinstance(n, str) for n in names))


def _has_shape(array: Any, *shape: int) -> bool:
    return isinstance(array, np.ndarray) and array.shape == shape


def _check_schema(schema: Schema) -> None:
    _require(isinstance(schema, Schema) and _is_count(schema.n_inputs), "a schema has no number of inputs")
    if schema.recordings is not None:
        widths = [view["width"] for view in schema.views]
        _require(widths and all(map(_is_count, [*widths, sum(widths)])), "the views of the recordings have no width")
        _require(all(view["step"]["step"] in VIEWS for view in schema.views), "a view of the recordings is unknown")
        _require(_is_count(schema.recordings["longest"]), "the recordings have no length")
        schema = schema.of_covariates
    _require(_are_names(schema.names, schema.n_inputs), "the names do not match the inputs")
    levels = [own for own in schema.categories if own is not None]
    fitting = type(schema.categories) is tuple and len(schema.categories) in (0, schema.n_inputs)
    _require(fitting and all(type(own) is tuple for own in levels), "the categories do not match the inputs")
    counts = [len(schema.levels_of(at)) for at in range(len(schema.categories))]
    within = (type(n) is int and 0 <= n <= most for n, most in zip(schema.in_order, counts, strict=False))
    _require(
        len(schema.in_order) in (0, len(counts)) and all(within), "the order of the categories does not match them"
    )
    for listed, end in ((schema.numbered, len(counts)), (schema.with_blanks, schema.n_inputs)):
        _require(all(type(at) is int and 0 <= at < end for at in listed), "a schema lists inputs that it lacks")
    _require(schema.bounds is None or _has_shape(schema.bounds, 2, schema.n_inputs), "the bounds match no inputs")
    signs = schema.never_negative
    _require(signs is None or (_has_shape(signs, schema.n_inputs) and signs.dtype == bool), "the signs match no inputs")
    shape = schema.output_shape
    _require(type(shape) is tuple and len(shape) < 2 and all(map(_is_count, shape)), "y has an impossible shape")
    _require(_are_names(schema.output_names, max(shape, default=1)), "the names do not match the outputs")
    if schema.task not in TASKS:
        raise Refused(f"its task, {schema.task!r:.60}, is unknown here. Upgrade entool.")
    _require(_is_count(schema.n_outputs) and task_of(schema).fits_its_schema(), "the outputs do not match the task")


def _check_fields(model: Model) -> None:
    state, schema = model.state, model.schema
    _require(isinstance(model.params, Mapping) and isinstance(model.info, Mapping), "params or info is no dict")
    if state is None:
        return
    if schema is None or not isinstance(state, Mapping):
        raise Refused(f"it is damaged: a trained {model.kind} lacks its state or its schema.")
    core, record = model.core, model.record
    _require((core.combination is None) == (KINDS[model.kind].evaluate is not None), "an ensemble lacks its members")
    if core.combination is not None:
        members, weights, rule = core.combination
        _require(members and all(isinstance(one, Model) and one.trained for one in members), "a member is untrained")
        _require(_has_shape(weights, len(members)), "the weights do not match the members")
        _require(rule in ("mean", "median", "sum", "product"), "the members are combined by an unknown rule")
    for first, end in core.spans or ():
        _require(0 <= first <= end <= len(schema.input_of_column), "a member reads columns that there are not")
    if core.fill is not None:
        _require(isinstance(core.fill, np.ndarray) and core.fill.ndim == 1, "the values for missing inputs are no list")
    if core.decision is not None:
        positive, threshold = core.decision
        known = type(positive) is int and 0 <= positive < schema.n_outputs
        _require(known and 0 <= threshold <= 1, "the threshold is not one for a class")
    _require(core.floor is None or _has_shape(core.floor, schema.n_outputs), "the floor does not match the outputs")
    for recalibration in core.recalibrations:
        _require(
            _has_shape(recalibration["offsets"], *task_of(schema).linear_scale(np.ones(schema.n_outputs)).shape),
            "a recalibration does not match the outputs",
        )
    if record.summary is not None:
        for table in record.summary["tables"]:
            for plain in table["intervals"].values():
                interval_from(plain).bounds(0.95)
    if record.site is not None:
        _check_rows(record.site.rows, schema)
        fitting = _has_shape(record.site.held_out, len(record.site.rows.y), schema.n_outputs)
        _require(
            fitting and len(record.site.partitions.test) == record.site.rows.n_given, "the site's rows do not match"
        )
    if record.rows is not None:
        _check_rows(record.rows, schema)
        fitting = record.held_out is None or _has_shape(record.held_out, len(record.rows.y), schema.n_outputs)
        _require(fitting, "the held-out outputs do not match the training rows")


def _check_rows(rows: TrainingRows, schema: Schema) -> None:
    n_rows, kept = len(rows.y), len(rows.sample)
    shapes = {
        "y": (n_rows, rows.y.shape[-1]),
        "weights": (n_rows,),
        "positions": (n_rows,),
        "X": (kept, schema.n_kept_columns),
    }
    for name, shape in shapes.items():
        _require(_has_shape(getattr(rows, name), *shape), f"the training rows' {name} should have the shape {shape}")
    _require(task_of(schema).truth(rows.y).shape[1] == schema.n_outputs, "the training rows' y is not the task's")
    for name, end in (("positions", rows.n_given), ("sample", n_rows)):
        numbers = getattr(rows, name)
        _require(0 <= numbers.min() <= numbers.max() < end < 2**31, f"the training rows' {name} point nowhere")
