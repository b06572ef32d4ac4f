"""Feeds a plan with texts, on threads."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from .. import _core
from .._input.column import objects
from .._input.texts import as_text, as_texts, share_out
from .._plan.tokens import Tokens
from .._util.threads import TASKS_PER_THREAD, map_tasks, run_tasks
from .._util.types import Array, Codes, Floats, Key, Label, Mode, Row, TableLike
from .explanation import Explanation
from .explanations import Entries, Explanations, names_among, of_entries
from .source import Source


class TextSource(Source):
    """Reads strings, for a block of tokens."""

    def __init__(self, block: Tokens) -> None:
        self.block = block
        self.text_scorer = _core.TextScorer(block)

    def score(self, scorer: _core.Scorer, X: TableLike | Row, mode: Mode | _core.Ending, *, one_row: bool) -> Array:
        texts = [as_text(X)] if one_row else as_texts(X)
        result = scorer.new_result(mode, len(texts), False)

        def task(steps: list[slice]) -> Iterator[None]:
            """Score a share of the texts, a step at a time."""
            for step in steps:
                scorer.score_texts(result[step], mode, texts[step])
                yield

        shares, threads = share_out(texts, TASKS_PER_THREAD, in_python=callable(self.block.tokenization.tokens))
        run_tasks([task(steps) for steps in shares], threads)
        return result

    def explain(self, scorer: _core.Scorer, x: Row, pairing: _core.Contests) -> Explanation:
        text = as_text(x)
        contests = _core.end_one(scorer, text, pairing)
        names, odds = self._odds_of_one(text, contests)
        return self._described(scorer.labels, text, contests[0], names, odds)

    def explain_many(self, scorer: _core.Scorer, X: TableLike, pairing: _core.Contests) -> Explanations:
        texts = as_texts(X)
        contests = self.end(scorer, texts, pairing)
        shares, threads = share_out(texts, TASKS_PER_THREAD, in_python=callable(self.block.tokenization.tokens))
        steps = [step for share in shares for step in share]
        parts = map_tasks(
            lambda step: _core.text_entries(self.text_scorer, texts[step], contests[step]), steps, threads
        )
        new_words = _renumber([(features, own) for _, features, _, own in parts])
        entries = Entries.joined([part[:3] for part in parts])
        names_of: Callable[[Codes], list[Key]] = partial(self._names_of, new_words=new_words)
        if scorer.counts is not None:  # a live model may unlearn them
            distinct = np.unique(entries.features)
            names_of = partial(names_among, distinct, objects(names_of(distinct)))
        labels = scorer.labels

        def explain(row: int) -> Explanation:
            """Describe one text."""
            span = entries.span(row)
            names = names_of(entries.features[span])
            return self._described(labels, texts[row], contests[row], names, entries.odds[span])

        return Explanations(scorer.plan.classes, contests, names_of, explain, entries)

    def odds_by_name(self, text: str, label: int, against: int) -> dict[Key, float]:
        """Return the log-odds of a text's known features between any two classes, the largest magnitude first."""
        contests = np.zeros(1, _core.CONTEST)
        contests["label"], contests["against"] = label, against
        names, odds = self._odds_of_one(text, contests)
        return _core.largest_first(names, odds.tolist())

    def _odds_of_one(self, text: str, contests: Array) -> tuple[list[Key], Floats]:
        """Settle a text's contest, and return the names and the log-odds of what the model knows of it."""
        _, features, odds, new_words = _core.text_entries(self.text_scorer, [text], contests)
        known = features[: len(features) - len(new_words)]
        return self.block.formula.store.names(known, self.block.tokenization.separator) + new_words, odds

    def _names_of(self, features: Codes, new_words: list[str]) -> list[Key]:
        """Return the text of some features, which are numbered on from the new words."""
        columns = features[features >= len(new_words)] - np.int32(len(new_words))
        known = iter(self.block.formula.store.names(columns, self.block.tokenization.separator))
        return [new_words[feature] if feature < len(new_words) else next(known) for feature in features.tolist()]

    def _described(
        self, labels: Sequence[Label], text: str, contest: np.void, names: list[Key], odds: Floats
    ) -> Explanation:
        """Return the explanation of a text. Most of its n-grams are new, so only the shortest are named as unknown."""
        known = set(names)
        shortest = self.text_scorer.shortest_ngrams(text, self.block.tokenization.separator)
        return of_entries(labels, contest, names, odds, unknown=[name for name in shortest if name not in known])


def _renumber(parts: list[tuple[Codes, list[str]]]) -> list[str]:
    """Return the distinct new words in some results of `text_entries`. Number the features in place, those first."""
    numbers: dict[str, int] = {}
    own_numbers = [[numbers.setdefault(word, len(numbers)) for word in words] for _, words in parts]
    for (features, _), own in zip(parts, own_numbers, strict=True):
        places = np.flatnonzero(features < 0)
        features += len(numbers)
        features[places] = own
    return list(numbers)
