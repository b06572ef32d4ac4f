"""What a fitted estimator holds, and the attributes that users read from it."""

import reprlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Generic, Protocol, Self, TypeAlias, TypeVar, cast, overload

import numpy as np

from .._input.labels import encode_labels
from .._input.parameters import in_order_of, number_array
from .._statistics.base import Statistics
from .._util.read_only import read_only
from .._util.types import Array, Floats, Unchecked


class Settings(Protocol):
    """An estimator's parameters, checked."""

    def parameters(self) -> dict[str, Unchecked]:
        """Return parameters that give these settings again. They are saved, and must agree for a merge."""


StatisticsT = TypeVar("StatisticsT", bound=Statistics)
SettingsT = TypeVar("SettingsT", bound=Settings)
Value = TypeVar("Value")


@dataclass(frozen=True, eq=False)
class Model(Generic[StatisticsT, SettingsT]):
    """All that is saved of a fit. It is never changed once made, so threads can share it."""

    classes: Array  # sorted
    statistics: StatisticsT
    settings: SettingsT  # as they were at the fit
    names: Array | None = None  # of a matrix's columns
    assigned: Mapping[str, Unchecked] = field(default_factory=dict)  # the attributes that a user has replaced
    _derived: dict[object, Unchecked] = field(default_factory=dict, init=False, repr=False)

    def derived(self, function: Callable[[Self], Value]) -> Value:
        """Return `function(self)`, working it out only once."""
        if function not in self._derived:
            self._derived.setdefault(function, function(self))
        value: Value = self._derived[function]
        return value

    @property
    def current_classes(self) -> Array:
        """The labels that predictions use: any that were assigned, or else the classes."""
        classes: Array = self.assigned.get("classes_", self.classes)
        return classes

    @property
    def current_names(self) -> Array | None:
        """The names that a matrix is checked against: any that were assigned, or else those of the fit."""
        names: Array | None = self.assigned.get("feature_names_in_", self.names)
        return names

    @property
    def feature_keys(self) -> Array | range:
        """The features' names, or their positions if they have none."""
        names = self.current_names
        return range(self.statistics.features) if names is None else names

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.classes, self.statistics, self.settings, self.names, self.assigned)


AnyModel: TypeAlias = Model[Any, Any]
# Checks a value that a user assigns, given the attribute, and returns it in the form to keep.
Assign: TypeAlias = Callable[["Fitted[Any]", AnyModel, Unchecked], object]


class HoldsModel(Protocol):
    """What a fitted attribute needs of its estimator."""

    def _fitted_model(self) -> AnyModel: ...
    def _assign(self, attribute: "Fitted[Any]", value: Unchecked) -> None: ...


class Fitted(Generic[Value]):
    """A fitted attribute: a function of the model, which is read-only in place. It does not exist if that gives None.

    With `assign`, users may replace it, and the plan is then built again.
    """

    def __init__(self, derive: Callable[[AnyModel], Value | None], assign: Assign | None = None) -> None:
        self.derive, self.assign = derive, assign

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def of(self, model: AnyModel) -> Value:
        """Return the value that was assigned, or else the one that follows from the statistics."""
        return cast(Value, model.assigned[self.name] if self.name in model.assigned else model.derived(self.derive))

    def for_users(self, model: AnyModel) -> object:
        """Return the value as users get it."""
        return read_only(self.of(model))

    def assigned_in(self, model: AnyModel, value: Unchecked) -> AnyModel:
        """Return the model with this attribute replaced, after checking the value."""
        if self.assign is None:
            raise ValueError(f"{self.name} follows from the rest of the model, and cannot be assigned.")
        return replace(model, assigned={**model.assigned, self.name: self.assign(self, model, value)})

    @overload
    def __get__(self, estimator: None, owner: type | None = None) -> Self: ...
    @overload
    def __get__(self, estimator: HoldsModel, owner: type | None = None) -> Value: ...
    def __get__(self, estimator: HoldsModel | None, owner: type | None = None) -> object:
        if estimator is None:
            return self
        value = estimator._fitted_model().derived(self.for_users)
        if value is None:
            raise AttributeError(f"This {type(estimator).__name__} has no {self.name}.")
        return value

    def __set__(self, estimator: HoldsModel, value: Unchecked) -> None:
        estimator._assign(self, value)

    def __delete__(self, estimator: HoldsModel) -> None:
        estimator._assign(self, None)


def other_labels(attribute: Fitted[Array], model: AnyModel, value: Unchecked) -> Array:
    """Check new labels for the classes. They need not be sorted."""
    labels, positions = encode_labels(value, attribute.name)
    if not len(labels) == len(positions) == len(model.classes):
        raise ValueError(f"classes_ must be {len(model.classes)} distinct labels, not {reprlib.repr(value)}.")
    return np.asarray(labels[positions])


def same_numbers(attribute: Fitted[Value], model: AnyModel, value: Unchecked) -> Value:
    """Accept only the value that the attribute has already, as code that copies every attribute assigns it."""
    numbers, now = number_array(value), attribute.of(model)
    if numbers is None or not np.array_equal(numbers, np.asarray(now)):
        raise ValueError(f"{attribute.name} follows from the rest of the model, and cannot be assigned.")
    return now


@dataclass(frozen=True)
class NumbersWithin:
    """Checks an array, or a list of arrays, that must keep its shape and lie in a range."""

    low: float
    high: float

    def __call__(self, attribute: Fitted[Value], model: AnyModel, value: Unchecked) -> object:
        name, now = attribute.name, attribute.of(model)
        if name.startswith("class_"):  # one number for each class, which a dict or a series may label
            value = in_order_of(model.current_classes, name, value)
        if not isinstance(now, list):
            return self._checked(value, np.shape(np.asarray(now)), name)
        if not isinstance(value, list | tuple | np.ndarray) or len(value) != len(now):
            raise ValueError(f"{name} must be a list of {len(now)} arrays.")
        return [self._checked(value[j], now[j].shape, f"{name}[{j}]") for j in range(len(now))]

    def _checked(self, value: Unchecked, shape: tuple[int, ...], name: str) -> Floats:
        """Return one array as float64."""
        if (given := number_array(value)) is None:
            raise ValueError(f"{name} must hold numbers, not {reprlib.repr(value)}.")
        numbers = given.astype(np.float64, order="C", copy=False)
        if numbers.shape != shape:
            raise ValueError(f"{name} must have shape {shape}, not {numbers.shape}.")
        is_within = (self.low <= numbers) & (numbers <= self.high)
        if not is_within.all():
            raise ValueError(
                f"{name} must hold values from {self.low:g} to {self.high:g}, not {numbers[~is_within][0]}."
            )
        return numbers[()]


ANY_COUNT = NumbersWithin(0, 1e300)
ANY_LOG = NumbersWithin(-np.inf, 1e100)
