"""What the gate learned about the layout of X and y."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, TypedDict

import numpy as np

from entool.core.frozen import freeze, handed_over

RECORDING = "recording"  # as an input


class FittedView(TypedDict):
    step: Mapping[str, Any]
    learned: Mapping[str, Any]
    width: int
    fill: np.ndarray | None  # what stands for a feature that is undefined


class Layout(TypedDict):
    """What the training recordings were like, and how they are seen. Lengths are in samples."""

    fs: float | None
    names: tuple[str, ...] | None  # of the channels
    aligned: bool  # they have one length, so a sample's number may mean the same in all
    shortest: int
    usual: int
    longest: int
    sizes: np.ndarray  # each channel's usual standard deviation
    size_range: np.ndarray  # (2, channels)
    ever_flat: np.ndarray  # masks of the channels
    ever_absent: np.ndarray
    labels: tuple[str, ...] | None  # of the samples, if they were the columns of a frame
    views: tuple[FittedView, ...]


@dataclass(frozen=True, eq=False)
class Schema:
    """The inputs' names and categories, the task, and the classes.

    In the encoded X a number is one column, and each category has one: see `columns_of_categories`. Where an input is
    missing, all of its columns are NaN. A recording is the last input, and has the columns of all its views.
    """

    n_inputs: int
    task: str = "regression"
    names: tuple[str, ...] | None = None  # of a table's columns
    # For each input None, or its categories. Empty if all inputs are numbers.
    categories: tuple[tuple[Any, ...] | None, ...] = ()
    classes: np.ndarray | None = None
    output_shape: tuple[int, ...] = ()  # y's shape after its first axis
    output_names: tuple[str, ...] | None = None
    n_outputs: int = 0  # the columns that a model computes. By default one for each class, or for each column of y
    task_state: Mapping[str, Any] | None = None  # anything else that the Task learned from y, as plain data
    in_order: tuple[int, ...] = ()  # for each input, how many of its first categories have an order. Empty if none
    numbered: tuple[int, ...] = ()  # the inputs with so many categories that one column holds the category's number
    with_blanks: tuple[int, ...] = ()  # the inputs that some training rows lack
    bounds: np.ndarray | None = None  # (2, inputs), rounded: a new value beyond them is far from the training rows
    never_negative: np.ndarray | None = None  # a mask of the inputs
    recordings: Layout | None = None  # with it, the fields that have an entry for each input cover the covariates

    def __post_init__(self) -> None:
        usual = math.prod(self.output_shape) if self.classes is None else len(self.classes)
        vars(self).update(freeze(vars(self)), n_outputs=self.n_outputs or usual)

    def __reduce__(self) -> tuple[Any, ...]:
        return Schema, tuple(self.as_dict().values())

    def as_dict(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @property
    def input_names(self) -> tuple[str, ...]:
        """The table's names, or x0, x1, ..."""
        if self.recordings:
            return *self.of_covariates.input_names, RECORDING
        return self.names or tuple(f"x{at}" for at in range(self.n_inputs))

    @cached_property
    def of_covariates(self) -> Schema:
        """Without any recording."""
        return replace(self, n_inputs=self.n_inputs - 1, recordings=None) if self.recordings else self

    @property
    def views(self) -> tuple[FittedView, ...]:
        return self.recordings["views"] if self.recordings else ()

    @property
    def n_kept_columns(self) -> int:
        """Those that a model's record holds of a row: all, or of a recording the covariates and the first view."""
        return len(self.input_of_column) - sum(view["width"] for view in self.views[1:])

    @cached_property
    def positions(self) -> np.ndarray:
        """For each input, its places where users count one for each category, as `take_columns` does."""
        if self.recordings:
            return handed_over(np.append(self.of_covariates.positions, sum(view["width"] for view in self.views)))
        counts = [1 if levels is None else len(levels) for levels in self.categories]
        return handed_over(np.array(counts) if counts else np.ones(self.n_inputs, dtype=int))

    @cached_property
    def widths(self) -> np.ndarray:
        """For each input, its columns in the encoded X."""
        widths = self.positions.copy()
        widths[list(self.numbered)] = 1
        return handed_over(widths)

    @cached_property
    def input_of_column(self) -> np.ndarray:
        """For each column of the encoded X, the input that it came from."""
        return handed_over(np.repeat(np.arange(self.n_inputs), self.widths))

    @cached_property
    def first_columns(self) -> np.ndarray:
        return handed_over(np.cumsum(self.widths) - self.widths)

    @property
    def column_of_position(self) -> np.ndarray:
        """All positions of a numbered input lead to its one column."""
        return np.repeat(np.arange(len(self.input_of_column)), (self.positions // self.widths)[self.input_of_column])

    def columns_of(self, at: int) -> np.ndarray:
        return self.first_columns[at] + np.arange(self.widths[at])

    def levels_of(self, at: int) -> tuple[Any, ...]:
        """An input's categories. None for a number."""
        return (self.categories[at] or ()) if at < len(self.categories) else ()

    def n_ordered(self, at: int) -> int:
        return self.in_order[at] if at < len(self.in_order) else 0

    def columns_of_categories(self, at: int) -> np.ndarray:
        """(categories, columns): what stands for each category of an input.

        An ordered category also sets the columns of those below it, so that each column is one step up the scale.
        """
        count, ordered = len(self.levels_of(at)), self.n_ordered(at)
        if at in self.numbered:
            return np.arange(float(count))[:, None]
        table = np.eye(count)
        table[:ordered, :ordered] = np.tri(ordered)
        return table

    def values_of(self, at: int, X: np.ndarray) -> np.ndarray:
        """An input in encoded rows: its numbers, or the numbers of its categories. NaN where it is missing."""
        if self.recordings and at == self.n_inputs - 1:
            return np.full(len(X), np.nan)
        own = X[:, self.columns_of(at)]
        if not self.levels_of(at) or at in self.numbered:
            return own[:, 0]
        last_set = own.shape[1] - 1 - own[:, ::-1].argmax(axis=1)
        return np.where(np.isnan(own[:, 0]), np.nan, last_set)

    @cached_property
    def nominal_numbers(self) -> tuple[int, ...]:
        """The numbered inputs whose numbers are no quantity, so that each member must learn what they stand for."""
        return tuple(at for at in self.numbered if self.n_ordered(at) < len(self.levels_of(at)))

    def with_features(self, count: int) -> Schema:
        """For a kind that gets the covariates, and then so many columns of a recording as inputs of their own."""
        own = self.of_covariates
        categories = own.categories and own.categories + (None,) * count
        unchecked: dict[str, Any] = {"names": None, "bounds": None, "never_negative": None}
        return replace(own, n_inputs=own.n_inputs + count, categories=categories, **unchecked)

    def of_numbers(self, width: int) -> Schema:
        """For columns that no longer are the user's inputs."""
        about_y = {name: getattr(self, name) for name in ABOUT_Y}
        return Schema(width, **about_y)


ABOUT_Y = ("task", "classes", "output_shape", "output_names", "n_outputs", "task_state")
