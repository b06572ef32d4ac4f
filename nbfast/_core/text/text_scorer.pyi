from typing import final

from ..._plan.tokens import Tokens
from ..._util.types import Codes, Floats

@final
class TextScorer:
    def __init__(self, block: Tokens) -> None: ...
    def fold_into(self, rows: Floats, words: Codes) -> None: ...
    def shortest_ngrams(self, text: str, separator: str) -> list[str]: ...
