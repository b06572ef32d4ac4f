"""Rewrites the description in a file of an earlier format version as the current version has it."""

import re
from typing import Any

from .._types import Array

SKLEARN_TOKEN = re.compile(r"\w\w+|\w?")  # with the words that give no token at all


def migrated(document: Any, tensors: dict[str, Array], version: int) -> tuple[Any, dict[str, Array]]:
    """Return a file's JSON and tensors in the current version."""
    if version == 1 and document["kind"] in ("MixedNB", "AutoNB"):
        _describe_columns_one_by_one(document["statistics"])
    if version == 1 and document["kind"] == "TextNB":
        document["statistics"]["unicode"] = None  # unlike any version, so that its tokens are spelt anew
        for part in "parameters", "parameters_at_fit":
            _drop_idle_stop_words(document[part])
    return document, tensors


def _describe_columns_one_by_one(statistics: Any) -> None:
    """Version 1 had a list of names, one of kinds, and one of the categorical columns' categories."""
    categories = statistics.pop("categories")[::-1]
    statistics["keys"] = statistics["columns"]
    statistics["columns"] = [
        {"kind": kind, "categories": categories.pop() if kind == "categorical" else None, "decimal_mark": None}
        for kind in statistics.pop("kinds")
    ]


def _drop_idle_stop_words(parameters: Any) -> None:
    """Keep a model with scikit-learn's tokens equal to scikit-learn's, where a stop word like "don't" does nothing."""
    stop_words = parameters["stop_words"]
    if parameters["tokens"] == "sklearn" and stop_words is not None:
        words = stop_words if isinstance(stop_words, list) else next(iter(stop_words.values()))
        if "array" not in stop_words or isinstance(stop_words, list):
            words[:] = [word for word in words if not isinstance(word, str) or SKLEARN_TOKEN.fullmatch(word)]
