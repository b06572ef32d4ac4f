"""Feeds a plan with texts, on threads."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress

import numpy as np

from .. import _core
from .._input.rules import ENCODED
from .._input.texts import as_text, as_texts, share_out
from .._statistics.corpus import Corpus
from .._util.threads import TASKS_PER_THREAD, run_tasks
from .._util.types import Array, Mode, Row, TableLike
from .plan import Entries, Plan, Source
from .tokens import Tokens


@dataclass(frozen=True)
class TextSource(Source):
    """Each row is one string, which a block of tokens reads."""

    kind = "text"
    rule = ENCODED

    block: Tokens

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

    def entries(self, plan: Plan, x: Row) -> Entries:
        return self.entries_of(as_text(x))

    def entries_of(self, string: str) -> Entries:
        """Return the entries of one text."""
        block, store = self.block, self.block.formula.store
        text = Corpus.of([string], block.tokenization)  # with a vocabulary of its own
        nodes, names = text.features.nodes[text.columns], text.features.names(text.columns, block.tokenization)
        features = store.columns_of(store.vocabulary.find(text.features.vocabulary)[nodes])
        is_known = features >= 0
        # Most n-grams are new, so only the shortest are worth naming.
        is_shortest = text.features.vocabulary.orders()[nodes] == block.tokenization.ngram_range[0]
        unknown = list(compress(names, ~is_known & is_shortest))
        features = features[is_known]
        values = block.weighting.apply(text.values[is_known], features, np.array([0, len(features)]))
        values = values / np.sqrt(max(1, len(nodes)) if block.weighting.by_length else 1.0)
        bias = block.formula.bias if len(features) else block.formula.empty_bias
        return Entries(features, values, list(compress(names, is_known)), [None] * len(features), bias, unknown)
