"""The fitted attributes that users read from a model, and may assign."""

import reprlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Generic, Protocol, Self, TypeAlias, cast, overload

import numpy as np

from .._input.labels import encode_labels
from .._input.parameters import in_order_of, number_array
from .._util.read_only import read_only
from .._util.types import Array, Floats, Unchecked
from .model import AnyModel, Value

# Checks a value that a user assigns, given the attribute, and returns it in the form to keep.
Assign: TypeAlias = Callable[["Fitted[Any]", AnyModel, Unchecked], object]


class HoldsModel(Protocol):
    """What a fitted attribute needs of its estimator."""

    def _fitted_model(self, *, may_be_outline: bool = False) -> AnyModel: ...
    def _assign(self, attribute: "Fitted[Any]", value: Unchecked) -> None: ...


class Fitted(Generic[Value]):
    """A fitted attribute: a function of the model, which is read-only in place. It does not exist if that gives None.

    With `assign`, users may replace it, and the plan is then built again. One that `is_outlined` needs only an
    `Outline` of the statistics, and so costs a live model nothing.
    """

    def __init__(
        self, derive: Callable[[AnyModel], Value | None], assign: Assign | None = None, *, is_outlined: bool = False
    ) -> None:
        self.derive = derive
        self.assign = assign
        self.is_outlined = is_outlined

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
        value = estimator._fitted_model(may_be_outline=self.is_outlined).derived(self.for_users)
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
    numbers = number_array(value)
    now = attribute.of(model)
    if numbers is None or not np.array_equal(numbers, np.asarray(now)):
        raise ValueError(f"{attribute.name} follows from the rest of the model, and cannot be assigned.")
    return now


@dataclass(frozen=True)
class NumbersWithin:
    """Checks an array, or a list of arrays, that must keep its shape and lie in a range."""

    low: float
    high: float

    def __call__(self, attribute: Fitted[Value], model: AnyModel, value: Unchecked) -> object:
        name = attribute.name
        now = attribute.of(model)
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
