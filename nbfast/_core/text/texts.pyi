from collections.abc import Iterable, Iterator, Sequence

from ..._util.types import Array, Codes
from .analyzer import Analyzer
from .vocabulary import Vocabulary

def other_than_strings(texts: Sequence[object]) -> list[int]: ...
def running_lengths(texts: list[str], extra: int) -> Array: ...
def index_texts(
    analyzer: Analyzer, batches: Iterable[Iterable[str]], has_pieces: bool
) -> Iterator[tuple[Vocabulary, Codes, Codes, Array, Array] | None]: ...

class Texts:
    def __init__(self, analyzer: Analyzer, texts: Iterable[str]) -> None: ...
