"""A fitted model: statistics, the settings at the time of the fit, and the attributes that follow from them."""

import reprlib
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, ClassVar, Generic, NoReturn, Self, TypeVar

import numpy as np

from . import _core
from ._counting import Batch
from ._input.labels import encode_labels
from ._input.matrix import Matrix, feature_names
from ._input.rules import Rule
from ._statistics import Statistics
from ._types import Array, Floats

Counted = TypeVar("Counted", bound=Statistics)
Settings = TypeVar("Settings")

HUGE = 1e300


@dataclass(frozen=True, eq=False)
class Model(ABC, Generic[Counted, Settings]):
    """Never changed once made. Its properties that end in `_` are the estimator's fitted attributes."""

    classes_: Array
    n_features_in_: int
    feature_names_in_: Array | None
    statistics: Counted
    settings: Settings
    assigned: Mapping[str, Any] = field(default_factory=dict)  # attributes that a user has replaced

    # The range of an assigned attribute's values, where it is not from 0 up.
    ranges: ClassVar[dict[str, tuple[float, float]]] = {}

    @staticmethod
    @abstractmethod
    def check_parameters(parameters: Mapping[str, Any], classes: int, features: int) -> Settings: ...

    @staticmethod
    @abstractmethod
    def count(batch: Batch, settings: Settings) -> Counted: ...

    @abstractmethod
    def compile(self, parameters: Mapping[str, Any]) -> _core.Scorer:
        """`parameters` are the estimator's as they are now, for the few that are read at prediction."""

    def refuse(self, scorer: _core.Scorer, X: Matrix, row: int, estimator: str) -> None:
        """Raise the error for what the scorer refused at or after a row."""
        X.refuse(row, scorer.rule, estimator)

    @property
    def class_count_(self) -> Floats:
        return self.statistics.weights

    def current(self, name: str) -> Any:
        return self.assigned[name] if name in self.assigned else getattr(self, name)

    def shown(self, name: str) -> Any:
        """An attribute as users see it, worked out once."""
        if name not in self._shown:
            value = self.current(name)
            self._shown[name] = read_only(value if name == "classes_" else self.in_users_precision(value))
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
        if name == "feature_names_in_":
            names = None if value is None else feature_names(list(value))
            if value is not None and (names is None or len(names) != self.n_features_in_):
                raise ValueError(f"feature_names_in_ must be {self.n_features_in_} strings.")
            return names
        now = getattr(self, name)
        if name in ("n_features_in_", "n_categories_"):
            if not np.array_equal(value, now):
                raise ValueError(f"{name} gives the shape of the other attributes. Only a fit can change it.")
            return now
        bounds = self.ranges.get(name, (0, HUGE))
        if not isinstance(now, list):
            return _numbers_like(now, value, name, *bounds)
        if not isinstance(value, list | tuple | np.ndarray) or len(value) != len(now):
            raise ValueError(f"{name} must be a list of {len(now)} arrays.")
        return [_numbers_like(*pair, f"{name}[{j}]", *bounds) for j, pair in enumerate(zip(now, value, strict=True))]

    def scorer(self, rule: Rule, **tables: Any) -> _core.Scorer:
        has_names = self.current("feature_names_in_") is not None
        return _core.Scorer(self, rule, self.current("classes_"), has_names=has_names, **tables)

    def __reduce__(self) -> tuple[Any, ...]:
        """Leaves out what is derived."""
        return type(self), tuple(getattr(self, part.name) for part in fields(self))


def _numbers_like(now: Any, value: Any, name: str, low: float, high: float) -> Any:
    try:
        numbers = np.asarray(value).astype(np.float64, casting="same_kind")
    except (TypeError, ValueError):
        raise ValueError(f"{name} must hold numbers, not {reprlib.repr(value)}.") from None
    if numbers.shape != np.shape(now):
        raise ValueError(f"{name} must have shape {np.shape(now)}, not {numbers.shape}.")
    for bad in numbers[~((low <= numbers) & (numbers <= high))][:1]:
        raise ValueError(f"{name} must hold values from {low:g} to {high:g}, not {bad}.")
    return numbers[()]


class ReadOnlyList(list[Array]):
    """A list, as in scikit-learn, in which an edit would otherwise be silently ignored."""

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise ValueError("This list is read-only. Assign a new list to the attribute instead.")

    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse
    append = extend = insert = pop = remove = clear = reverse = sort = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)


def read_only(value: Any) -> Any:
    if isinstance(value, list):
        return ReadOnlyList(map(read_only, value))
    if isinstance(value, np.ndarray):
        value = value.view()
        value.flags.writeable = False
    return value


def log(values: Any) -> Floats:
    """With log 0 = -inf as a value, not a fault."""
    with np.errstate(divide="ignore"):
        logs: Floats = np.log(values)
    return logs


def shares(weights: Floats) -> Floats:
    """The weights over their sum, or equal shares while there are none."""
    return weights / total if (total := weights.sum()) else np.full(len(weights), 1 / len(weights))


def check_finite(*totals: Any) -> None:
    if not all(np.isfinite(total).all() for total in totals):
        raise ValueError("The values or weights are too large: their statistics overflow float64. Scale them down.")
