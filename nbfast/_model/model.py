"""What a fitted estimator holds."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, Protocol, Self, TypeAlias, TypeVar

from .._statistics.base import Statistics
from .._util.types import Array, Floats, Key, Unchecked


class Outline(NamedTuple):
    """The part of a live model's statistics that is at hand without a snapshot."""

    weights: Floats
    features: int
    keys: tuple[Key, ...] = ()  # of a table
    is_float32: bool = False


class Settings(Protocol):
    """An estimator's parameters, checked."""

    def parameters(self) -> dict[str, Unchecked]:
        """Return parameters that give these settings again. They are saved, and must agree for a merge."""


StatisticsT = TypeVar("StatisticsT", bound=Statistics)
SettingsT = TypeVar("SettingsT", bound=Settings)
Value = TypeVar("Value")


@dataclass(eq=False)
class Model(Generic[StatisticsT, SettingsT]):
    """All that is saved of a fit. Unless it is live, it is never changed once made, so threads can share it."""

    classes: Array  # sorted
    statistics: StatisticsT
    settings: SettingsT  # as they were at the fit
    names: Array | None = None  # of a matrix's columns
    assigned: Mapping[str, Unchecked] = field(default_factory=dict)  # the attributes that a user has replaced
    is_live: bool = False  # its statistics are a live model's own, and its families estimate only what is asked
    _derived: dict[object, Unchecked] = field(default_factory=dict, init=False, repr=False)

    def derived(self, function: Callable[[Self], Value]) -> Value:
        """Return `function(self)`, working it out only once."""
        derived = self._derived
        value: Value = derived[function] if function in derived else derived.setdefault(function, function(self))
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
