"""Fits `AutoNB(structure="corrected")` to a coded table: a pilot, the naive score, the tables, and the repairs."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from ..._plan.corrected import CorrectionTables
from ..._plan.repairs import Repairs
from ..._statistics.batch import Batch
from ..._util.progress import Progress
from ..._util.types import Floats, Key
from ..coded_columns import CodedColumns
from ..coding import Coded, columns_of, features_of
from .combinations import combined
from .corrected import CorrectedModel
from .discriminants import find_discriminants
from .naive_start import Start, key_terms, naive_start
from .prepared import Prepared, prepared
from .repairs import fit_repairs
from .repeats import shared_with_repeats
from .rounds import boost
from .training import Training


def fit_corrected(
    keys: tuple[Key, ...], coded: list[Coded], batch: Batch[None], declared: Collection[int], progress: Progress
) -> CorrectedModel:
    """Fit the model. The columns at the `declared` positions stay in it, whatever they gain."""
    table = prepared(coded, batch, declared, progress)
    features = table.features
    columns = columns_of(keys, table.coded, features)
    gap_codes = _gap_codes(columns)
    start = naive_start(features, table.seen, columns.text_firsts, gap_codes)
    tables, table_gains = _fitted_tables(table, start, progress)

    factors = start.factors.copy()
    if not len(tables):  # nothing needs the room that was left for tables
        factors[list(start.terms)] *= 2
    terms = [np.zeros((feature.size + 1, batch.classes)) for feature in features]
    gains = np.maximum(start.gains + table_gains, 0)
    for j, own in start.terms.items():
        terms[j] = factors[j] * own.table
    all_rows = features_of(table.coded, len(batch.labels))
    for j in table.seen.keys:
        terms[j], gains[j] = key_terms(all_rows[j], batch, start.prior)
        factors[j] = 1
    rated = [j for j in gap_codes if features[j].has_many_categories and j not in table.seen.key_families]
    model = CorrectedModel(
        batch.class_weights(),
        columns,
        terms=np.vstack(terms),
        feature_weights=factors,
        gains=gains,
        had_gaps=table.had_gaps,
        rated=np.array(rated, np.int32),
        tables=tables,
        repairs=Repairs.none(batch.classes),
    )
    model = shared_with_repeats(model, features, table.seen.repeats)
    return replace(model, repairs=fit_repairs(model, features, table.seen))


def _gap_codes(columns: CodedColumns) -> dict[int, int]:
    """Return the code of each feature's category for gaps, where that has no naive term. A flag's has one."""
    return {
        own[0]: len(column.categories) - 1
        for column, own in zip(columns.columns, columns.features_by_column, strict=True)
        if column.categories is not None and None in column.categories.codes and not column.is_flag
    }


def _fitted_tables(table: Prepared, start: Start, progress: Progress) -> tuple[CorrectionTables, Floats]:
    """Return the tables, and the gain that they credit to each feature."""
    seen = table.seen
    features = len(table.features)
    if not table.inputs:
        return CorrectionTables.none(seen.classes), np.zeros(features)
    discriminants, derived = find_discriminants(table.features, seen, start.gains)
    first_combination = features + len(derived)
    inputs = list(table.inputs)
    for source, feature in enumerate(derived, features):
        inputs += table.folded.inputs_of(source, feature)
    combinations = []
    for source, candidate in enumerate(table.candidates, first_combination):
        combination, codes = combined(candidate, table.features)
        combinations.append(combination)
        inputs += table.folded.rates_of(source, codes, len(combination.keys) + 2)

    sources = np.array([one.source for one in inputs], np.int32)
    is_idle = np.pad(start.gains == 0, (0, len(derived) + len(combinations)))
    training = Training.of(inputs, table.folded, is_idle[sources])
    start.fill_state(training, table.features, seen)
    boosted = boost(training, progress)
    if not boosted.peak:
        return CorrectionTables.none(seen.classes), np.zeros(features)
    tables = CorrectionTables(
        discriminants,
        tuple(combinations),
        sources,
        bytes=tuple(one.by_code for one in inputs),
        inputs=boosted.tests["feature"].copy(),
        answers=boosted.tests["answers"].astype(bool),
        cells=boosted.cells,
        cell_weights=np.ceil(boosted.cell_weights * (65_000 / seen.weights.sum())),  # 16 bits of a share are enough
    )
    credits = boosted.credits[: boosted.peak]
    gains = np.bincount(sources[tables.inputs[: boosted.peak]].ravel(), credits.ravel(), len(is_idle)).astype(float)
    for combination, gain in zip(combinations, gains[first_combination:], strict=True):
        gains[combination.features] += gain / len(combination.features)
    return tables, discriminants.shared_out(gains[:first_combination], np.ptp(discriminants.terms, axis=1) ** 2.0)
