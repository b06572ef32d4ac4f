"""What each kind of model stores. `write` returns its part of the JSON; `read` returns its statistics and settings."""

from collections.abc import Callable, Hashable
from itertools import pairwise
from typing import Any, NamedTuple, get_args

import numpy as np

from .. import _core
from .._arrays.bernoulli import BernoulliModel
from .._arrays.categorical import CategoricalModel
from .._arrays.gaussian import GaussianModel
from .._arrays.multinomial import MultinomialModel
from .._engine.code_counts import CodeCounts
from .._engine.numbers import starts_of
from .._engine.statistics import Moments, Sums
from .._input.categories import Categories
from .._input.characters import UNICODE_VERSION
from .._input.rules import LARGEST
from .._tabular.auto import AutoModel, AutoSettings, NetworkCounts
from .._tabular.kinds import Kind
from .._tabular.mixed import MixedModel
from .._tabular.network import Network
from .._tabular.schema import LARGEST_COUNT, Feature
from .._tabular.search import STRUCTURES
from .._tabular.statistics import ColumnStatistics, Frequencies, Numbers, TableStatistics
from .._text.corpus import Features, TextCounts, Weighting
from .._text.model import Chosen, TextModel
from .._text.respelling import respelt
from .._text.settings import TextSettings
from .._text.tuning import Tuning
from .._types import Floats
from .values import Reader, Writer, check

MOST_SIZE = 2**31 - 2
MODERATE = 1e100  # leaves room for products and sums


class Stored(NamedTuple):
    """What a kind's `read` is given."""

    model_type: Any
    reader: Reader
    part: dict[str, Any]
    parameters: dict[str, Any]  # as they were at the fit
    weights: Floats
    classes: Any
    names: Any

    def keys(self, features: int) -> Any:
        return range(features) if self.names is None else np.array(self.names, object)

    def size(self, name: str) -> int:
        check(type(self.part[name]) is int and 0 <= self.part[name] <= MOST_SIZE, f"{name} is no size")
        return int(self.part[name])

    def number(self, name: str, low: float, high: float) -> float:
        check(low <= self.part[name] <= high, f"{name} is outside {low:g} to {high:g}")
        return float(self.part[name])

    def array_model(self, statistics: Any) -> tuple[Any, Any]:
        check(statistics.features > 0, "the model has no features")
        return statistics, self.model_type.check_parameters(
            self.parameters, self.classes, self.keys(statistics.features)
        )


def _write_moments(writer: Writer, origins: Floats, offsets: Floats, squares: Floats) -> None:
    for name, table in ("origins", origins), ("offsets", offsets), ("squares", squares):
        writer.table(name, table)


def _read_moments(reader: Reader, *shape: int) -> tuple[Floats, Floats, Floats]:
    origins, offsets = (reader.table(name, *shape, low=-LARGEST) for name in ("origins", "offsets"))
    check(np.isfinite(origins + offsets).all(), "a mean overflows")
    return origins, offsets, reader.table("squares", *shape)


def write_gaussian(model: GaussianModel, writer: Writer) -> dict[str, Any]:
    moments = model.statistics
    _write_moments(writer, moments.origins, moments.offsets, moments.squares)
    return {"features": moments.features, "float32": bool(moments.is_float32)}


def read_gaussian(stored: Stored) -> tuple[Any, Any]:
    tables = _read_moments(stored.reader, len(stored.weights), stored.size("features"))
    return stored.array_model(Moments(stored.weights, *tables, bool(stored.part["float32"])))


def write_sums(model: MultinomialModel | BernoulliModel, writer: Writer) -> dict[str, Any]:
    writer.table("counts", model.statistics.sums)
    return {"features": model.statistics.features}


def _read_counts(stored: Stored, features: int, *, are_binary: bool) -> Floats:
    counts = stored.reader.table("counts", len(stored.weights), features)
    check(not are_binary or (counts <= stored.weights[:, None]).all(), "a feature is in more rows than its class has")
    return counts


def read_sums(stored: Stored) -> tuple[Any, Any]:
    counts = _read_counts(stored, stored.size("features"), are_binary=stored.model_type is BernoulliModel)
    return stored.array_model(Sums(stored.weights, counts))


def write_categorical(model: CategoricalModel, writer: Writer) -> dict[str, Any]:
    """With the zeros that `min_categories` adds, so that the file's size bounds the model's."""
    writer.tensor("sizes", model.statistics.sizes.astype(np.int32))
    writer.table("met", model.statistics.met)
    writer.table("counts", model.statistics.widened(model.n_categories_))
    return {}


def read_categorical(stored: Stored) -> tuple[Any, Any]:
    sizes = stored.reader.whole_numbers("sizes", None, 1, MOST_SIZE).astype(np.int64)
    check(len(sizes), "the model has no features")
    settings = CategoricalModel.check_parameters(stored.parameters, stored.classes, stored.keys(len(sizes)))
    room = sizes if settings.min_categories is None else np.maximum(sizes, settings.min_categories)
    counts, starts = _read_counts(stored, int(room.sum()), are_binary=False), starts_of(room)
    counts = counts[:, np.arange(room.sum()) < np.repeat(starts + sizes, room)]
    totals = np.add.reduceat(counts, starts_of(sizes), axis=1)
    check(np.allclose(totals, stored.weights[:, None], 1e-4, 0), "a feature's counts do not add up to its classes'")
    return CodeCounts(stored.weights, counts, sizes, stored.reader.table("met", len(sizes))), settings


def _write_columns(writer: Writer, keys: tuple[Hashable, ...], features: list[Feature]) -> dict[str, Any]:
    details: list[dict[str, Any]] = [{"kind": "ignore"}] * len(keys)
    for position, kind, categories, mark, _ in features:
        values = None if categories is None else list(categories.values)
        details[position] = {"kind": kind, "categories": values, "decimal_mark": mark}
    return {"keys": writer.value(list(keys), "A column's name"), "columns": details}


def _read_columns(stored: Stored) -> tuple[tuple[Hashable, ...], list[Feature]]:
    """The keys, and the columns that are not ignored."""
    keys, columns, features = tuple(stored.reader.value(stored.part["keys"])), stored.part["columns"], []
    check(len(set(keys)) == len(keys) == len(columns), "the columns repeat, or lack kinds")
    for position, column in enumerate(columns):
        check(column["kind"] in get_args(Kind), "a column's kind is unknown")
        if column["kind"] == "ignore":
            continue
        values, categories = column["categories"], None
        check(column["decimal_mark"] in (None, ".", ","), "a decimal mark is unknown")
        if values is not None or column["kind"] == "categorical":
            check(all(isinstance(v, str | int | float | None) and v == v for v in values), "a category is nested")
            categories = Categories.of(values)
            check(list(categories.values) == values, "a column's categories repeat, or are not in order")
        features.append(Feature(position, column["kind"], categories, column["decimal_mark"]))
    return keys, features


def write_mixed(model: MixedModel, writer: Writer) -> dict[str, Any]:
    columns, none = model.statistics.columns, np.zeros((len(model.classes_), 0))
    moments = [column.moments for column in columns if isinstance(column, Numbers)]
    counted = [column for column in columns if isinstance(column, Frequencies)]
    writer.table("present", np.hstack([none, *(part.weights[:, None] for part in moments)]))
    tables = (
        np.hstack([none, *(getattr(part, name) for part in moments)]) for name in ("origins", "offsets", "squares")
    )
    _write_moments(writer, *tables)
    writer.table("counts", np.hstack([none, *(column.counts for column in counted)]))
    features = [
        Feature(j, column.kind, getattr(column, "categories", None), getattr(column, "decimal_mark", None))
        for j, column in enumerate(columns)
        if column is not None
    ]
    return _write_columns(writer, model.statistics.keys, features)


def read_mixed(stored: Stored) -> tuple[Any, Any]:
    (keys, features), classes = _read_columns(stored), len(stored.weights)
    numeric = [feature for feature in features if feature.categories is None]
    present = stored.reader.table("present", classes, len(numeric))
    tables = _read_moments(stored.reader, classes, len(numeric))
    columns: list[ColumnStatistics] = [None] * len(keys)
    for j, feature in enumerate(numeric):
        origins, offsets, squares = (table[:, j : j + 1].copy() for table in tables)
        moments = Moments(present[:, j].copy(), origins, offsets, squares)
        check(
            feature.kind == "gaussian" or np.abs([origins, offsets]).max() <= LARGEST_COUNT,
            "a Poisson rate is too large",
        )
        columns[feature.position] = Numbers(feature.kind, moments, feature.decimal_mark)
    counts, start = _read_counts(stored, sum(len(f.categories or ()) for f in features), are_binary=False), 0
    for position, _, categories, *_ in features:
        if categories is not None:
            own, start = counts[:, start : start + len(categories)].copy(), start + len(categories)
            check(own.any(axis=0).all(), "a category has no count")
            columns[position] = Frequencies(categories, own)
    check(np.isfinite(present.sum(axis=0)).all(), "a column's weight overflows")
    return TableStatistics(stored.weights, keys, tuple(columns)), MixedModel.check_parameters(
        stored.parameters, stored.classes
    )


def write_auto(model: AutoModel, writer: Writer) -> dict[str, Any]:
    counted, network = model.statistics, model.statistics.network
    for name in "sizes", "children", "parents":
        writer.tensor(name, getattr(network, name).astype(np.int32))
    writer.table("edges", np.concatenate([[], *counted.edges]))
    writer.table("marginals", counted.marginals)
    writer.table("counts", counted.counts)
    writer.table("term_weights", model.settings.weights)
    writer.table("class_offsets", model.settings.offsets)
    columns = _write_columns(writer, counted.keys, list(counted.features))
    return columns | {"structure": model.structure_, "groups": network.groups}


def read_auto(stored: Stored) -> tuple[Any, Any]:
    (keys, features), reader, classes = _read_columns(stored), stored.reader, len(stored.weights)
    features.sort(key=lambda feature: feature.categories is not None)
    sizes = reader.whole_numbers("sizes", max(1, len(features)), 1, 1 << 30)
    expected = [
        size if f.categories is None else max(1, len(f.categories)) for f, size in zip(features, sizes, strict=False)
    ]
    check(sizes.tolist() == (expected or [1]), "the sizes are not those of the categories")
    cuts = [int(size) - 1 for feature, size in zip(features, sizes, strict=False) if feature.categories is None]
    all_edges = reader.table("edges", sum(cuts), low=-LARGEST)
    edges = tuple(all_edges[start:end] for start, end in pairwise(np.cumsum([0, *cuts])))
    check(all((own[1:] > own[:-1]).all() for own in edges), "a column's bin edges are not in order")
    children = reader.whole_numbers("children", None, 0, len(sizes) - 1)
    parents = reader.whole_numbers("parents", len(children), -1, len(sizes) - 1 if features else -1)
    network, structure = Network(sizes, children, parents, stored.size("groups")), stored.part["structure"]
    check(
        structure in STRUCTURES and len(children) and (structure == "averaged") == (network.groups > 0),
        "the structure is unknown",
    )
    counts = reader.table("counts", network.layout.slots, classes, high=MODERATE)
    marginals = reader.table("marginals", int(sizes.sum(dtype=np.int64)) + len(sizes), classes, high=MODERATE)
    weights = reader.table("term_weights", 1 if network.groups else len(children), high=MODERATE)
    offsets = reader.table("class_offsets", classes, low=-MODERATE, high=MODERATE)
    statistics = NetworkCounts(stored.weights, keys, tuple(features), edges, marginals, network, counts)
    return statistics, AutoSettings(structure, weights, offsets)


def write_text(model: TextModel, writer: Writer) -> dict[str, Any]:
    counted, tuning = model.statistics, model.settings.tuning
    text, parts = counted.known.vocabulary.export()
    writer.tensor("tokens", text)
    writer.tensor("nodes", parts)
    writer.tensor("is_feature", np.packbits(counted.known.is_feature))
    writer.table("counts", counted.sums)
    writer.table("class_offsets", np.broadcast_to(tuning.offsets, len(model.classes_)))
    frequency, idf, norm = counted.weighting
    if idf is not None:
        writer.table("idf", idf)
    chosen = {"alpha": tuning.alpha, "temperature": tuning.temperature, "tuned": bool(model.settings.is_tuned)}
    return chosen | {"frequency": frequency, "idf": idf is not None, "norm": norm, "unicode": UNICODE_VERSION}


def read_text(stored: Stored) -> tuple[Any, Any]:
    reader, part, settings = stored.reader, stored.part, TextSettings.of(stored.parameters, stored.classes)
    text, parts = reader.tensor("tokens", np.uint8), reader.tensor("nodes", np.int32)
    vocabulary = _core.Vocabulary(text, parts)
    text.tobytes().decode("utf-8", "surrogatepass")
    starts = np.cumsum(parts[parts[:, 0] < 0, 1], dtype=np.int64)
    check((text[starts[starts < len(text)]] & 0xC0 != 0x80).all(), "a token begins inside a character")
    check(vocabulary.orders().max(initial=0) <= settings.tokenization.ngram_range[1], "an n-gram is too long")
    known = Features(vocabulary, reader.bits("is_feature", len(vocabulary)))
    check(
        part["frequency"] in ("binary", "count", "sublinear") and stored.size("norm") <= 2, "the weighting is unknown"
    )
    idf = reader.table("idf", len(known), high=MODERATE) if part["idf"] else None
    counts = _read_counts(stored, len(known), are_binary=settings.model == "bernoulli")
    offsets = reader.table("class_offsets", len(stored.weights), low=-MODERATE, high=MODERATE)
    alpha = stored.number("alpha", 5e-324 * (settings.model == "bernoulli"), 1e300)
    tuning = Tuning(alpha, stored.number("temperature", 1 / MODERATE, MODERATE), offsets)
    statistics = TextCounts(stored.weights, counts, known, Weighting(part["frequency"], idf, part["norm"]))
    if part["unicode"] != UNICODE_VERSION and settings.tokenization.tokens == "unicode":
        statistics = respelt(statistics, settings.tokenization)
    return statistics, Chosen(settings, tuning, bool(part["tuned"]))


KINDS: dict[str, tuple[Callable[[Any, Writer], dict[str, Any]], Callable[[Stored], tuple[Any, Any]]]] = {
    "GaussianNB": (write_gaussian, read_gaussian),
    "MultinomialNB": (write_sums, read_sums),
    "ComplementNB": (write_sums, read_sums),
    "BernoulliNB": (write_sums, read_sums),
    "CategoricalNB": (write_categorical, read_categorical),
    "MixedNB": (write_mixed, read_mixed),
    "AutoNB": (write_auto, read_auto),
    "TextNB": (write_text, read_text),
}
