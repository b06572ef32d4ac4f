"""Reads text as it comes, so that a pipe gets its answers at once, and takes fastText's lines apart."""

import codecs
from collections.abc import Iterator
from io import BufferedIOBase

from .._input.labels import SEVERAL_LABELS

BYTES_AT_ONCE = 1 << 20
LABEL_MARK = "__label__"


def blocks(file: BufferedIOBase, encoding: str) -> Iterator[str]:
    """Yield the whole lines that have come so far, without a byte order mark."""
    begun: list[str] = []
    for text in codecs.iterdecode(iter(lambda: file.read1(BYTES_AT_ONCE), b""), encoding):
        ended, newline, rest = text.rpartition("\n")
        if newline:
            yield "".join([*begun, ended, newline]).removeprefix("\ufeff")
            begun = []
        begun.append(rest)
    if any(begun):
        yield "".join(begun).removeprefix("\ufeff")


def texts_and_labels(block: str) -> dict[str, list[str]]:
    """Return the lines, and the label in front of each, which is empty where there is none."""
    texts = block.replace("\r\n", "\n").removesuffix("\n").split("\n")
    labels = [""] * len(texts)
    if LABEL_MARK in block:
        for row, line in enumerate(texts):
            if line.startswith(LABEL_MARK):
                words = line.split(None, 1)
                labels[row] = words[0].removeprefix(LABEL_MARK)
                texts[row] = text = words[1] if len(words) > 1 else ""
                if text.startswith(LABEL_MARK):
                    raise ValueError(f"A line has several labels: {line[:60]!r}. {SEVERAL_LABELS}")
    return {"text": texts, "label": labels}
