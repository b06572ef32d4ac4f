from collections.abc import Iterable, Iterator, Sequence
from typing import final

from ..._plan.tokens import Tokens
from ..._util.types import Array, Codes
from .analyzer import Analyzer
from .vocabulary import Vocabulary

def other_than_strings(texts: Sequence[object]) -> list[int]: ...
def running_lengths(texts: list[str], extra: int) -> Array: ...
def index_texts(
    analyzer: Analyzer, batches: Iterable[Iterable[str]]
) -> Iterator[tuple[Vocabulary, Codes, Codes, Array] | None]: ...

class Texts:
    def __init__(self, analyzer: Analyzer, texts: Iterable[str]) -> None: ...

@final
class TextScorer:
    def __init__(self, block: Tokens) -> None: ...
    def shortest_ngrams(self, text: str, separator: str) -> list[str]: ...
