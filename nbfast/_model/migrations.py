"""Rewrites the content of a file of an earlier format version as the current version has it."""

import re

import numpy as np

from .._plan.repairs import Repairs
from .._storage.values import TABLE_TYPES, Reader, Writer, check
from .._text.cells import Cells, records
from .._text.corrections import FIRST_THETA
from .._text.settings import COUNTING_DEFAULTS
from .._util.numbers import LARGEST
from .._util.types import Array, Unchecked

GRAPHEME_JOINER = "\u034f".encode()  # which stayed in tokens up to version 2
SKLEARN_TOKEN = re.compile(r"\w\w+|\w?")  # with the words that give no token at all


def migrated(document: Unchecked, tensors: dict[str, Array], version: int) -> tuple[Unchecked, dict[str, Array]]:
    """Return a file's JSON and tensors in the current version."""
    if version == 1 and document["kind"] in ("MixedNB", "AutoNB"):
        _describe_columns_one_by_one(document["statistics"])
    if version == 1 and document["kind"] == "MixedNB":
        tensors = _join_column_tables(document, tensors)
    if version == 1 and document["kind"] == "TextNB":
        document["statistics"]["unicode"] = None  # unlike any version, so that its tokens are spelt anew
        tensors = _split_counts_into_cells(document, _drop_idle_stop_words(document, tensors))
    if version <= 2 and document["kind"] == "TextNB":
        _keep_counting_model(document)
        if GRAPHEME_JOINER in tensors["tokens"].tobytes():
            document["statistics"]["unicode"] = None
    if version == 2:
        classes = len(Reader(tensors, None).value(document["classes"]))
        tensors = _drop_lessons(document["statistics"], tensors, "", classes)
        for position, column in enumerate(document["statistics"].get("columns", [])):
            tensors = _drop_lessons(column, tensors, f"column{position}/", classes)
    if version <= 2 and document["kind"] == "AutoNB":
        if document["statistics"]["structure"] == "corrected":
            tensors = _give_each_feature_one_input(document["statistics"], tensors)
        else:
            document["statistics"]["skips_empty_bins"] = False
    return document, tensors


def _drop_lessons(details: Unchecked, tensors: dict[str, Array], prefix: str, classes: int) -> dict[str, Array]:
    """Version 2's corrected text model kept a record of each of its latest texts. It had no doubts and no pieces."""
    if f"{prefix}lessons" not in tensors:
        return tensors
    reader = Reader(tensors, None)
    writer = Writer()
    for name in "lessons", "lesson_keys":
        reader.tensor(prefix + name, np.int32)
    old = [0, 1, 3, 4]  # among today's thetas
    theta = np.array(FIRST_THETA)
    theta[old] = reader.table(f"{prefix}theta", 4, low=-LARGEST)
    curvature = np.zeros((len(theta), len(theta)))
    curvature[np.ix_(old, old)] = reader.table(f"{prefix}curvature", 4, 4, low=-LARGEST)
    writer.table(f"{prefix}theta", theta)
    writer.table(f"{prefix}curvature", curvature)
    writer.table(f"{prefix}arrivals", np.full(classes, 0.5))
    details |= {"doubt": 0, "usual_doubt": 0}
    return reader.tensors | writer.tensors


def _give_each_feature_one_input(statistics: Unchecked, tensors: dict[str, Array]) -> dict[str, Array]:
    """Up to version 2, tests read the features and the discriminants, and there were no rates and no repairs."""
    writer = Writer()
    statistics["combinations"] = []
    Repairs.none(0).write(writer)
    writer.tensor("rated", np.zeros(0, np.int32))
    writer.tensor("sources", np.arange(tensors["sizes"].size + tensors["discriminant_sizes"].size, dtype=np.int32))
    return {"test_inputs" if name == "test_features" else name: own for name, own in tensors.items()} | writer.tensors


def _keep_counting_model(document: Unchecked) -> None:
    """Up to version 2, any value for these three parameters chose the complement model."""
    parameters = document["parameters"]
    given = {name: parameters[name] for name in COUNTING_DEFAULTS if parameters.get(name) is not None}
    if parameters.get("model") == "auto" and given and COUNTING_DEFAULTS | given == COUNTING_DEFAULTS:
        parameters["model"] = "complement"


def _describe_columns_one_by_one(statistics: Unchecked) -> None:
    """Version 1 had a list of names, one of kinds, and one of the categorical columns' categories."""
    categories = statistics.pop("categories")[::-1]
    statistics["keys"] = statistics["columns"]
    statistics["columns"] = [
        {"kind": kind, "categories": categories.pop() if kind == "categorical" else None}
        for kind in statistics.pop("kinds")
    ]


def _join_column_tables(document: Unchecked, tensors: dict[str, Array]) -> dict[str, Array]:
    """Version 1 had four tables for all numeric columns and one for all categorical ones. Now there is one in all."""
    columns = document["statistics"]["columns"]
    reader = Reader(tensors, None)
    writer = Writer()
    classes = len(Reader(tensors, None).value(document["classes"]))
    numeric = [column for column in columns if column["kind"] in ("gaussian", "poisson")]
    moments = [
        reader.table(name, classes, len(numeric), low=-LARGEST) for name in ("present", "origins", "offsets", "squares")
    ]
    numeric_tables = list(np.stack(moments, axis=2).swapaxes(0, 1))  # each (classes, 4)
    widths = [len(column["categories"]) for column in columns if column["kind"] == "categorical"]
    count_tables = np.split(reader.table("counts", classes, sum(widths)), np.cumsum(widths, dtype=int), axis=1)
    remaining = {"gaussian": (numbers := iter(numeric_tables)), "poisson": numbers, "categorical": iter(count_tables)}
    tables = [np.zeros((classes, 0))]
    for column in columns:
        tables.append(tables[0] if column["kind"] == "ignore" else next(remaining[column["kind"]]))
        column["width"] = tables[-1].shape[1]
    writer.table("columns", np.hstack(tables))
    return reader.tensors | writer.tensors


def _drop_idle_stop_words(document: Unchecked, tensors: dict[str, Array]) -> dict[str, Array]:
    """Keep a model with scikit-learn's tokens equal to scikit-learn's, where a stop word like "don't" does nothing."""
    for parameters in document["parameters"], document["parameters_at_fit"]:
        reader = Reader(tensors, None)
        words = reader.value(parameters["stop_words"])
        if parameters["tokens"] == "sklearn" and np.iterable(words) and not isinstance(words, str):
            kept = [str(word) for word in words if SKLEARN_TOKEN.fullmatch(str(word))]
            if len(kept) < len(list(words)):
                parameters["stop_words"], tensors = kept, reader.tensors  # without any tensor that held the words
    return tensors


def _split_counts_into_cells(document: Unchecked, tensors: dict[str, Array]) -> dict[str, Array]:
    """Version 1 had a table of classes by features. It is read by its mask, so that it is never dense in memory."""
    reader = Reader(tensors, None)
    writer = Writer()
    classes = len(Reader(tensors, None).value(document["classes"]))
    features = int(np.unpackbits(tensors["is_feature"]).sum())
    labels, columns = np.nonzero(reader.bits("counts.mask", classes * features).reshape(classes, features))
    counts = reader.tensor("counts.values", *TABLE_TYPES)
    check(counts.shape == labels.shape, "counts has the wrong number of values")
    Cells.gathered(np.zeros(classes), columns, records(counts, labels), features).write(writer)
    return reader.tensors | writer.tensors
