"""Gets a coded table ready for the corrected model: its rows in folds, and only the columns that pay."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from ..._columns.categorical import check_cells
from ..._statistics.batch import Batch
from ..._util.progress import Progress
from ..._util.threads import map_tasks, threads_for
from ..._util.types import Array
from ..coding import Coded, features_of
from ..features import Feature
from ..observations import Observations, observations
from .combinations import Candidate, candidates_among, clear_combinations
from .folds import in_folds
from .inputs import Folded, Input
from .pilot import Pilot

MOST_STATE = 1 << 31  # rows times classes
# Fewer columns are quick to read anyway, and fewer rows would choose among them by chance.
MANY_COLUMNS, MANY_OBSERVATIONS = 64, 5000


class Prepared(NamedTuple):
    """The table as the fit reads it."""

    coded: list[Coded]  # with the features of all the training rows
    had_gaps: Array  # of each feature
    folded: Folded
    features: list[Feature]  # of the merged rows
    inputs: list[Input]
    candidates: list[Candidate]

    @property
    def seen(self) -> Observations:
        """The merged rows."""
        return self.folded.seen


def prepared(coded: list[Coded], batch: Batch[None], declared: Collection[int], progress: Progress) -> Prepared:
    """Return the table with what a pilot speaks for. The columns at the `declared` positions stay in any case."""
    table = _with_everything(coded, batch)
    is_wide = len(coded) > MANY_COLUMNS and table.seen.counts.sum() >= MANY_OBSERVATIONS
    if not table.inputs or not (is_wide or table.candidates):
        return table._replace(candidates=[])
    pilot = Pilot.fit(table.inputs, table.folded, progress, seeks_pairs=is_wide)
    table = table._replace(candidates=clear_combinations(table.candidates, table.features, table.folded, pilot.rows))
    paying = pilot.paying_inputs() if is_wide and pilot.gains.any() else []
    return _narrowed(table, {table.inputs[number].source for number in paying}, declared) if paying else table


def _with_everything(coded: list[Coded], batch: Batch[None]) -> Prepared:
    """Merge the rows, deal them into folds, and work out what tests could read of each feature."""
    all_rows = features_of(coded, len(batch.labels))
    had_gaps = np.array([feature.codes.max() == feature.size for feature in all_rows])
    seen, bounds = in_folds(observations(all_rows, batch))
    keys = [all_rows[j] for j in seen.key_families]
    coded = [_with_gap_as_category(one, is_key=any(one.features[0] is key for key in keys)) for one in coded]
    all_rows = features_of(coded, len(batch.labels))
    check_cells(sum(feature.size for feature in all_rows), batch.classes, "The columns have")
    if len(seen.labels) * batch.classes > MOST_STATE:
        raise ValueError(
            f"{len(seen.labels):,} distinct rows by {batch.classes:,} classes is past the limit of {MOST_STATE:,} for "
            "structure='corrected'. Use fewer rows, or structure='naive'."
        )
    threads = threads_for(3 * len(seen.labels) * len(all_rows))
    features = map_tasks(lambda feature: feature.of_rows(seen.rows), all_rows, threads)
    folded = Folded(seen, bounds)
    tested = seen.useful if seen.labels.min() < seen.labels.max() else []
    inputs = [one for own in map_tasks(lambda j: folded.inputs_of(j, features[j]), tested, threads) for one in own]
    return Prepared(coded, had_gaps, folded, features, inputs, candidates_among(features, seen))


def _with_gap_as_category(coded: Coded, *, is_key: bool) -> Coded:
    """Give a category to the gaps of a column that has any, or has rates, so that tests tell them from new values."""
    column, (feature, *_) = coded
    has_rates = feature.has_many_categories and not is_key
    if not column.categories or not (has_rates or feature.codes.max() == feature.size):
        return coded
    return Coded(column._replace(categories=column.categories.with_gap()), [feature._replace(size=feature.size + 1)])


def _narrowed(table: Prepared, paying: set[int], declared: Collection[int]) -> Prepared:
    """Return the table without the columns that are undeclared and have no feature of use."""
    needed = paying | {*table.seen.keys} | {j for candidate in table.candidates for j in candidate if j >= 0}
    needed |= {j for first in needed for j in table.seen.repeats[first]}
    coded = []
    kept: list[int] = []
    first = 0
    for one in table.coded:
        own = range(first, first + len(one.features))
        first = own.stop
        if one.column.position in declared or not needed.isdisjoint(own):
            coded.append(one)
            kept += own
    places = {j: place for place, j in enumerate(kept)} | {-1: -1}
    return Prepared(
        coded,
        table.had_gaps[kept],
        Folded(table.seen.of_features(kept), table.folded.bounds),
        [table.features[j] for j in kept],
        [one._replace(source=places[one.source]) for one in table.inputs if one.source in places],
        [(places[first], places[second]) for first, second in table.candidates],
    )
