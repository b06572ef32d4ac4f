"""A fitted model: statistics, the settings at the time of the fit, and the attributes that follow from them."""

import reprlib
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sized
from dataclasses import dataclass, field, fields, replace
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np

from . import _core
from ._engine.counting import Batch
from ._engine.numbers import check_finite
from ._engine.statistics import Statistics
from ._explanation import Evidence
from ._input.labels import as_weights, check_length, encode_labels, plain
from ._input.parameters import in_order_of, number_array
from ._input.rules import Rule
from ._read_only import read_only
from ._types import Array, Codes, Floats, Mode
from ._util.cached import cached_property

Counted = TypeVar("Counted", bound=Statistics)
Settings = TypeVar("Settings")

ANY_COUNT = (0.0, 1e300)
ANY_LOG = (-np.inf, 1e100)


@dataclass(frozen=True, eq=False)
class Model(ABC, Generic[Counted, Settings]):
    """Never changed once made. Its properties that end in `_` are the estimator's fitted attributes."""

    classes_: Array
    statistics: Counted
    settings: Settings
    feature_names_in_: Array | None = None
    assigned: Mapping[str, Any] = field(default_factory=dict)  # attributes that a user has replaced

    estimator_name: ClassVar[str]
    assignable: ClassVar[dict[str, tuple[float, float]]] = {}  # numeric attributes, with their ranges

    @staticmethod
    @abstractmethod
    def read(X: Any) -> Sized:
        """Training rows, in the form that `learn` takes."""

    @classmethod
    @abstractmethod
    def learn(cls, batch: Batch[Any], classes: Array, parameters: Mapping[str, Any], earlier: Self | None) -> Self:
        """The model of the batch and any earlier rows."""

    @classmethod
    def batch(cls, rows: Sized, labels: Codes, sample_weight: Any, classes: int) -> Batch[Any]:
        check_length(labels, len(rows))
        return Batch(rows, labels, as_weights(sample_weight, len(rows)), classes, cls.estimator_name)

    @classmethod
    def of(cls, batch: Batch[Any], classes: Array, parameters: Mapping[str, Any], earlier: Self | None) -> Self:
        with np.errstate(over="ignore", invalid="ignore"):  # compiling refuses what has overflowed
            model = cls.learn(batch, classes, parameters, earlier)
            check_finite(model.class_count_.sum())
        return model

    def parameters(self) -> dict[str, Any]:
        """Those that the settings came from."""
        return {}

    def with_parameters(self, parameters: Mapping[str, Any]) -> Self:
        """The same statistics under other settings."""
        return self

    def with_settings(self, settings: Any) -> Self:
        return replace(self, settings=settings)

    def check_mergeable(self) -> None:
        """Raise if its statistics are not all that its rows gave it."""

    def align(self, other: Self) -> Counted:
        """The other's statistics, with this model's columns."""
        return other.statistics

    def check_partitions(self, first_part: Self, parameters: Mapping[str, Any]) -> None:
        """Raise for what only the sum of Dask's partitions shows."""

    @abstractmethod
    def compile(self, parameters: Mapping[str, Any]) -> _core.Scorer:
        """`parameters` are the estimator's as they are now, for the few that are read at prediction."""

    @abstractmethod
    def predict(self, scorer: _core.Scorer, X: Any, mode: Mode, *, one_row: bool) -> Array:
        """Score what the compiled entry points passed on, or raise the error for it."""

    @abstractmethod
    def evidence(self, scorer: _core.Scorer, x: Any, label: int, against: int) -> Evidence:
        """For a row that `predict` has accepted, and two positions among the classes."""

    @property
    def class_count_(self) -> Floats:
        return self.statistics.weights

    def labels(self) -> list[Any]:
        return plain(self.current("classes_"))

    def current(self, name: str) -> Any:
        return self.assigned[name] if name in self.assigned else getattr(self, name)

    def shown(self, name: str) -> Any:
        """An attribute as users see it, worked out once."""
        if name not in self._shown:
            value = self.current(name)
            self._shown[name] = read_only(self.in_users_precision(value) if name in self.assignable else value)
        return self._shown[name]

    def in_users_precision(self, value: Any) -> Any:
        return value

    @cached_property
    def _shown(self) -> dict[str, Any]:
        return {}

    def with_assigned(self, name: str, value: Any) -> Self:
        return replace(self, assigned={**self.assigned, name: self.check_assigned(name, value)})

    def check_assigned(self, name: str, value: Any) -> Any:
        if name == "classes_":
            classes, positions = encode_labels(value, name)
            if not len(classes) == len(positions) == len(self.classes_):
                raise ValueError(f"classes_ must be {len(self.classes_)} distinct labels, not {reprlib.repr(value)}.")
            return classes[positions]
        if name not in self.assignable or not hasattr(self, name):
            raise ValueError(f"{name} follows from the rest of the model, and cannot be assigned.")
        now, bounds = getattr(self, name), self.assignable[name]
        if name in ("class_count_", "class_prior_", "class_log_prior_"):
            value = in_order_of(self.current("classes_"), name, value)
        if not isinstance(now, list):
            return _numbers_like(now, value, name, *bounds)
        if not isinstance(value, list | tuple | np.ndarray) or len(value) != len(now):
            raise ValueError(f"{name} must be a list of {len(now)} arrays.")
        return [_numbers_like(*pair, f"{name}[{j}]", *bounds) for j, pair in enumerate(zip(now, value, strict=True))]

    def prior(self) -> Floats:
        prior: Floats = self.current("class_log_prior_")
        if prior.max() == -np.inf:
            raise ValueError("The prior must leave some class possible.")
        return prior

    def scorer(self, rule: Rule, **tables: Any) -> _core.Scorer:
        has_names = self.current("feature_names_in_") is not None
        return _core.Scorer(self, rule, self.current("classes_"), self.labels(), has_names=has_names, **tables)

    def __reduce__(self) -> tuple[Any, ...]:
        """Leaves out what is derived."""
        return type(self), tuple(getattr(self, part.name) for part in fields(self))


def _numbers_like(now: Any, value: Any, name: str, low: float, high: float) -> Any:
    if (given := number_array(value)) is None:
        raise ValueError(f"{name} must hold numbers, not {reprlib.repr(value)}.")
    numbers = given.astype(np.float64, order="C", copy=False)
    if numbers.shape != np.shape(now):
        raise ValueError(f"{name} must have shape {np.shape(now)}, not {numbers.shape}.")
    for bad in numbers[~((low <= numbers) & (numbers <= high))][:1]:
        raise ValueError(f"{name} must hold values from {low:g} to {high:g}, not {bad}.")
    return numbers[()]
