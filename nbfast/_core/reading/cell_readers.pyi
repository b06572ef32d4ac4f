from collections.abc import Callable, Iterable
from typing import final

from ..._plan.tokens import Tokens
from ..._util.types import Floats

class CellReader:
    @property
    def width(self) -> int: ...

@final
class DateReader(CellReader):
    def __init__(self, width: int) -> None: ...
    def read_values(self, values: list[object]) -> Floats: ...
    def read_clocks(self, local: Floats, universal: Floats) -> Floats: ...

@final
class TextReader(CellReader):
    def __init__(self, block: Tokens, is_centred: bool) -> None: ...
    def read_into(self, terms: Floats, strings: Iterable[str]) -> None: ...

@final
class CellKeeper(CellReader):
    def __init__(self, kind: type, keeps_blanks: bool) -> None: ...

@final
class CalledReader(CellReader):
    def __init__(self, width: int, function: Callable[[object], Floats | None]) -> None: ...
