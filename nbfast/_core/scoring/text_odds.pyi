from collections.abc import Iterable

from ..._util.types import Array, Codes, Floats
from ..text.text_scorer import TextScorer

def text_entries(
    scorer: TextScorer, strings: Iterable[str], contests: Array
) -> tuple[Array, Codes, Floats, list[str]]: ...
