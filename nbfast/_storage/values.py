"""Python values as JSON, and arrays as tensors. Whatever is read back is checked before it is used."""

import math
import reprlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from .._input.parameters import is_labelled
from .._util.cached import cached_property
from .._util.numbers import LARGEST
from .._util.types import Array, Floats, Unchecked

COLLECTIONS: dict[str, type[Unchecked]] = {"tuple": tuple, "set": set, "frozenset": frozenset}
TABLE_TYPES = np.uint8, np.uint16, np.float32, np.float64
MOST_SIZE = 2**31 - 2
MODERATE = 1e100  # a bound on stored numbers that leaves room for their products and sums


class Writer:
    """Collects the tensors and the JSON that a model is saved as.

    With `objects`, for a pickle, a value that is not plain data goes to that list as it is.
    """

    def __init__(self, objects: list[object] | None = None) -> None:
        self.objects = objects
        self.tensors: dict[str, Array] = {}
        self.details: dict[str, object] = {}  # the statistics' part of the JSON

    def tensor(self, name: str, array: Array) -> None:
        """Store an array as it is."""
        self.tensors[name] = np.ascontiguousarray(array)

    def table(self, name: str, table: Floats) -> None:
        """Store floats as a bit for each cell that is not zero, and those cells in the smallest exact type."""
        is_stored = table != 0
        values = table[is_stored]
        with np.errstate(invalid="ignore", over="ignore"):
            narrow = next(cast for kind in TABLE_TYPES if np.array_equal(cast := values.astype(kind), values))
        self.tensor(f"{name}.mask", np.packbits(is_stored))
        self.tensor(f"{name}.values", narrow)

    def add_part(self, name: str, part: "Writer") -> dict[str, object]:
        """Store the tensors of another writer under a name, and return its details."""
        self.tensors |= {f"{name}/{own_name}": tensor for own_name, tensor in part.tensors.items()}
        return part.details

    def value(self, value: Unchecked, subject: str) -> Unchecked:
        """Return a parameter or an attribute as JSON, storing any arrays in it. `subject` is for the error."""
        value = value.item() if isinstance(value, np.number | np.bool_ | np.str_) else value
        if value is None or isinstance(value, str | bool | int) or (isinstance(value, float) and math.isfinite(value)):
            return value
        is_plain = type(value) in (float, list, tuple) or (type(value) is np.ndarray and not value.dtype.hasobject)
        if self.objects is not None and not is_plain:
            self.objects.append(value)
            return {"object": len(self.objects) - 1}
        if isinstance(value, np.datetime64) or hasattr(value, "to_datetime64"):  # a label, as a prior's key
            return {"time": str(np.datetime64(value))}
        if isinstance(value, float):
            return {"float": repr(value)}
        if is_labelled(value) and not (hasattr(value, "index") and list(value.index) == list(range(len(value)))):
            return {"dict": [[self.value(key, subject), self.value(item, subject)] for key, item in value.items()]}
        if isinstance(value, list | range):
            return [self.value(item, subject) for item in value]
        for tag, kind in COLLECTIONS.items():
            if isinstance(value, kind):
                items = value if kind is tuple else sorted(value, key=repr)
                return {tag: [self.value(item, subject) for item in items]}
        if not hasattr(value, "__array__"):
            raise ValueError(
                f"{subject} cannot be stored: it holds {reprlib.repr(value)}, and a model file holds only data. "
                "Use pickle for this model."
            )
        array = np.asarray(value)
        if array.dtype.hasobject:
            return {"objects": self.value(array.tolist(), subject)}
        name = f"array.{len(self.tensors)}"
        array = array.astype(array.dtype.newbyteorder("<"))
        self.tensor(name, np.ascontiguousarray(array).reshape(-1).view(np.uint8))
        return {"array": [name, array.dtype.str, list(array.shape)]}


class Reader:
    """Hands back what a `Writer` stored, and checks each part as it does."""

    def __init__(self, tensors: dict[str, Array], details: Unchecked, objects: Sequence[object] = ()) -> None:
        self.tensors = dict(tensors)
        self.details = details
        self.objects = objects

    @contextmanager
    def part(self, name: str, details: Unchecked) -> Iterator["Reader"]:
        """Yield a reader of what `Writer.add_part` stored, and check afterwards that it has read all of that."""
        part = Reader({own_name: self.tensors.pop(f"{name}/{own_name}") for own_name in self._parts[name]}, details)
        yield part
        check(not part.tensors, f"{name} has tensors that are no part of the model")

    @cached_property
    def _parts(self) -> defaultdict[str, list[str]]:
        """The names of the tensors in each part."""
        parts = defaultdict(list)
        for name, _, own_name in (whole.partition("/") for whole in self.tensors):
            parts[name].append(own_name)
        return parts

    def size(self, name: str) -> int:
        """Return one of the details, which must be a count."""
        size = self.details[name]
        check(type(size) is int and 0 <= size <= MOST_SIZE, f"{name} is no size")
        return int(size)

    def number(self, name: str, low: float, high: float) -> float:
        """Return one of the details, which must be a number in a range."""
        check(low <= self.details[name] <= high, f"{name} is outside {low:g} to {high:g}")
        return float(self.details[name])

    def tensor(self, name: str, *dtypes: type) -> Array:
        """Return a tensor of one of the given types. Each can be read once, so that a file cannot multiply it."""
        if name not in self.tensors or self.tensors[name].dtype not in dtypes:
            raise ValueError(f"the tensor {name!r} is absent or has the wrong type")
        return np.require(self.tensors.pop(name), requirements="A")

    def whole_numbers(self, name: str, length: int | None, low: int, high: int) -> Array:
        """Return a vector of int32 within a range, and of the given length unless that is None."""
        numbers = self.tensor(name, np.int32)
        check(numbers.ndim == 1 and length in (None, len(numbers)), f"{name} has the shape {numbers.shape}")
        check(((low <= numbers) & (numbers <= high)).all(), f"{name} holds values outside {low} to {high}")
        return numbers

    def bits(self, name: str, count: int) -> Array:
        """Return so many booleans from a tensor of packed bits."""
        packed = self.tensor(name, np.uint8)
        check(packed.shape == ((count + 7) // 8,), f"{name} does not have {count} bits")
        return np.unpackbits(packed, count=count).view(bool)

    def table(self, name: str, *shape: int, low: float = 0, high: float = LARGEST) -> Floats:
        """Return a table that `Writer.table` stored, of the given shape and within a range."""
        is_stored = self.bits(f"{name}.mask", math.prod(shape))  # first, so that the file bounds what is allocated
        table = np.zeros(shape)
        self._fill(table.reshape(-1), is_stored, name, low, high)
        return table

    def table_into(self, zeros: Array, name: str, *, low: float = 0, high: float = LARGEST) -> None:
        """Read a table into a vector of zeros, of any type that holds the range. It spares a large copy."""
        self._fill(zeros, self.bits(f"{name}.mask", len(zeros)), name, low, high)

    def _fill(self, zeros: Array, is_stored: Array, name: str, low: float, high: float) -> None:
        """Check a table's values, and put them in the cells that its mask marks."""
        values = self.tensor(f"{name}.values", *TABLE_TYPES)
        check(values.shape == (np.count_nonzero(is_stored),), f"{name} has the wrong number of values")
        is_within = not values.size or (low <= float(values.min()) and float(values.max()) <= high)
        check(is_within, f"{name} holds values outside {low:g} to {high:g}")
        zeros[is_stored] = values

    def value(self, stored: Unchecked) -> Unchecked:
        """Return the Python value that `Writer.value` turned into JSON."""
        if isinstance(stored, list):
            return [self.value(item) for item in stored]
        if not isinstance(stored, dict):
            return stored
        ((tag, content),) = stored.items()
        if tag == "float":
            return float(content)
        if tag == "object":
            return self.objects[content]
        if tag == "time":
            return np.datetime64(content)
        if tag == "dict":
            return {self.value(key): self.value(item) for key, item in content}
        if tag == "objects":
            return np.array(self.value(content), object)
        if tag == "array":
            name, dtype, shape = content
            check(isinstance(dtype, str) and dtype[1:2] in "biufUSMm" and "," not in dtype, f"{dtype!r} is no dtype")
            array = self.tensor(name, np.uint8).view(dtype).reshape(shape)
            check(array.size or array.ndim == 1, "an empty array has several axes")
            check(array.dtype.kind != "U" or not (array.view("<u4") > 0x10FFFF).any(), "a string is not Unicode")
            return array
        return COLLECTIONS[tag](self.value(content))


def check(holds: object, complaint: str) -> None:
    """Raise the complaint about a file unless a condition holds."""
    if not holds:
        raise ValueError(complaint)
