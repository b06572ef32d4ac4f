"""A copy of a `MixedNB`'s model that learns ordinary rows in place, and turns back into a fixed one."""

from dataclasses import replace

from .. import _core
from .._columns.categorical import Categorical
from .._columns.gaussian import Gaussian
from .._columns.inference import is_word
from .._columns.kinds import declared_kinds
from .._columns.poisson import Poisson
from .._columns.table_statistics import TableStatistics
from .._input.categories import loose_spelling
from .._input.cells import Category, as_category
from .._input.classes import plain
from .._input.small_frames import OPENERS
from .._util.types import Unchecked
from .live_matrix import packed, unpacked
from .model import AnyModel


class LiveMixed(_core.TableLearner):
    """The live copy of a `MixedNB`. `declaration` is its `columns` parameter."""

    @staticmethod
    def suits(model: AnyModel) -> bool:
        """Return whether every column that is not ignored is of a kind that the learner knows, and has had a value."""
        columns = [column for column in model.statistics.columns.values() if column is not None]
        return all(type(column) in (Gaussian, Poisson, Categorical) and column.weights.any() for column in columns)

    def __init__(self, model: AnyModel, declaration: Unchecked) -> None:
        columns, settings = model.statistics.columns, model.settings
        self.numbers = {key: column for key, column in columns.items() if isinstance(column, Gaussian | Poisson)}
        self.categories = {key: column for key, column in columns.items() if isinstance(column, Categorical)}
        super().__init__(
            model.classes,
            plain(model.classes),
            len(self.numbers),
            [_code_column(column) for column in self.categories.values()],
            frames=_core.DictFrames(OPENERS, columns),
            class_prior=settings.class_prior,
            prior_alpha=settings.prior_alpha,
            **settings.smoothing._asdict(),
        )
        places = {key: place for place, key in enumerate(self.numbers | self.categories)}
        are_poisson = [isinstance(column, Poisson) for column in self.numbers.values()]
        self.read_table(columns, [places.get(key, -1) for key in columns], are_poisson)
        self.outline, self.weights[:] = model, model.statistics.weights
        for place, column in enumerate(self.numbers.values()):
            self.moments[place] = packed(column.moments)[0]
        keys = model.statistics.keys
        declared = {keys[position] for position in declared_kinds(declaration, keys, may_come_later=True)}
        # Elsewhere a number may show that the column was misjudged, or that codes came in place of words.
        self.takes_numbers = [
            key in declared and not column.categories.are_all_words for key, column in self.categories.items()
        ]

    def spelling_of(self, column: int, value: str | int) -> Category | None:
        """Return the loose spelling of a new category that needs none of the rules for untidy data, or else None."""
        if as_category(value) != value:
            return None
        spelling = loose_spelling(value)
        return spelling if self.takes_numbers[column] or (isinstance(spelling, str) and is_word(value)) else None

    def snapshot(self) -> AnyModel:
        """Return a fixed copy of the model as it is now."""
        columns = dict(self.outline.statistics.columns)
        for (key, numbers), moments in zip(self.numbers.items(), self.moments, strict=True):
            columns[key] = replace(numbers, moments=unpacked(moments[None]))
        for (key, earlier), column in zip(self.categories.items(), self.columns, strict=True):
            counted = Categorical.gathered(column.counted(), list(column.codes))
            columns[key] = replace(counted, is_guessed=earlier.is_guessed)
        return replace(self.outline, statistics=TableStatistics(self.weights.copy(), columns))


def _code_column(column: Categorical) -> _core.CodeColumn:
    """Return a copy of a categorical column for the learner."""
    categories = [(value, loose_spelling(value)) for value in column.categories.values if value is not None]
    return _core.CodeColumn(len(column.counts), column.counts, categories)
