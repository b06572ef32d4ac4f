from collections.abc import Callable
from typing import Self, final

from .stop_words import StopWords

MOST_NGRAM_TOKENS: int

@final
class Analyzer:
    def __new__(
        cls,
        splitting: str,
        least: int,
        most: int,
        lowercase: bool,
        stop_words: StopWords | None,
        prepare: Callable[[str], str],
        classify: Callable[[int], tuple[bytes, bytes]],
    ) -> Self: ...
    def tokens(self, text: str) -> list[str]: ...
