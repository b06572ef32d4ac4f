from collections.abc import Iterable
from typing import final

from ..._util.types import Floats
from .code_book import Category, CodeBook
from .code_table import CodeTable
from .family import ColumnFamily

@final
class CategoryColumns(ColumnFamily):
    def __init__(
        self,
        weights: Floats,
        present: Floats,
        codes: CodeTable,
        alpha: float,
        *,
        books: Iterable[CodeBook] | None = None,
        may_be_flags: bool,
    ) -> None: ...
    @property
    def codes(self) -> CodeTable: ...
    @property
    def table(self) -> Floats: ...
    def admit(self, column: int, category: Category) -> int | None: ...
    def shares(self) -> Floats: ...
