from typing import Self, final

from ..._util.types import Array
from .vocabulary import Vocabulary

@final
class StopWords:
    def __new__(cls, vocabulary: Vocabulary, is_stop: Array) -> Self: ...
