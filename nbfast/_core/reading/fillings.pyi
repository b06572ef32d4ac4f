from collections.abc import Callable, Iterable
from typing import Any, TypeAlias, final

from ..._util.types import Key
from .frame_reader import FrameReader
from .row_reader import RowReader

_Openers: TypeAlias = tuple[Callable[[Any, int], object], Callable[[Any], object]]

@final
class MatrixFrames(FrameReader):
    def __init__(self, openers: _Openers, names: Iterable[Key] | None, features: int) -> None: ...

@final
class TableFrames(FrameReader):
    def __init__(self, openers: _Openers, reader: RowReader, keys: Iterable[Key]) -> None: ...
