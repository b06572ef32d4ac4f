"""Describes the compiled explanations of a table in users' words: by column, with each value as they know it."""

from collections.abc import Mapping, Sequence
from itertools import islice

from .. import _core
from .._input.cells import unwrap
from .._input.column import objects
from .._input.encoders import ABSENT, Encoder
from .._plan.plan import Plan
from .._plan.text_terms import TextEncoder
from .._util.types import Array, Codes, Key, Unchecked
from .explanation import Explanation
from .text import TextSource

STRONGEST_WORDS = 5
NO_CELLS: Mapping[Key, Unchecked] = {}


class TableExplainer:
    """`read` has the position among the `keys`, and the encoder, of each column that the plan reads."""

    def __init__(self, plan: Plan, keys: Sequence[Key], read: Sequence[tuple[int, Encoder]]) -> None:
        columns = [at for at, encoder in read for _ in range(encoder.reader.width if encoder.reader else 1)]
        self.compiled = _core.ColumnExplainer(plan, columns, keys, "listed")
        self.labels = plan.labels
        self.keys = objects(keys)
        self.encoders = {keys[position]: encoder for position, encoder in read}
        self.shown_as_given = [name for name, encoder in self.encoders.items() if encoder.is_shown_as_given]
        self.texts = {
            name: TextSource(encoder.tokens)
            for name, encoder in self.encoders.items()
            if isinstance(encoder, TextEncoder)
        }
        self.parents = {
            keys[columns[first + child]]: keys[columns[first + parent]]
            for first, block in plan.placed_blocks()
            for child, parent in block.parents().items()
            if columns[first + child] != columns[first + parent]  # a column may have several features
        }

    def refresh(self) -> None:
        """Catch up with the plan's arrays, which a live model changes in place."""
        self.compiled.refresh()

    def names_of(self, columns: Codes) -> list[Key]:
        """Return the keys of some columns."""
        return list(self.keys[columns])

    def described(self, records: Array, row: int, cells: Mapping[Key, Unchecked] = NO_CELLS) -> Explanation:
        """Return the explanation in a row's record. `cells` has its values in the columns that are shown as given."""
        label, against, baseline, contributions, skipped, encoded = self.compiled.describe(records, row)
        cells = {name: unwrap(cell) for name, cell in cells.items()}
        values = {
            name: self.encoders[name].displayed(number, cells.get(name)) if number == number else ABSENT
            for name, number in encoded.items()
        }
        parents = {child: parent for child, parent in self.parents.items() if child in values and parent in values}
        words = {
            name: _strongest(source.odds_by_name(str(cells[name]), label, against))
            for name, source in self.texts.items()
            if name in values
        }
        return Explanation(
            self.labels[label], self.labels[against], baseline, contributions, skipped, values, parents, words
        )


def _strongest(words: dict[str, float]) -> dict[str, float]:
    """Return the first few of a text's words that have any log-odds."""
    return {word: odds for word, odds in islice(words.items(), STRONGEST_WORDS) if odds}
