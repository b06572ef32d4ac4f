from typing import final

from ..._plan.tokens import Weighting
from ..._text.cells import Cells
from ..._text.corpus import Corpus, Features
from ..._text.corrections import Corrections
from ..._util.types import Array, Codes, Floats
from .analyzer import Analyzer
from .cells import CellStore
from .corrections import Corrector
from .formula import Formula

@final
class TextLearner(CellStore):
    def __init__(
        self, known: Features, counts: Cells, corrections: Corrections | None, analyzer: Analyzer, weighting: Weighting
    ) -> None: ...
    @property
    def corrector(self) -> Corrector | None: ...
    def copy(self) -> TextLearner: ...
    def add_classes(self, classes: int) -> None: ...
    def refresh(self, formula: Formula) -> int: ...
    def learn_rows(
        self,
        formula: Formula,
        corpus: Corpus,
        labels: Codes,
        weights: Floats,
        rows: Array,
    ) -> None: ...
    def export(self) -> tuple[Array, Array, Array]: ...
