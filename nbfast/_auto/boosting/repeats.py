"""Lets columns that repeat each other share their work, so that one stands in when another is missing."""

from dataclasses import replace

import numpy as np

from ..._plan.corrected import CorrectionTables
from ..._util.types import Array
from ..features import Feature
from .corrected import CorrectedModel


def shared_with_repeats(
    model: CorrectedModel, features: list[Feature], repeats: dict[int, list[int]]
) -> CorrectedModel:
    """Return a model that was fitted on the first of each family of equal features, with all of them at work.

    A row whose repeats agree scores as before. Texts and features that had gaps stay as they are.
    """
    terms = np.split(model.terms, (model.coded.sizes + 1).cumsum()[:-1])
    factors = model.feature_weights.copy()
    gains = model.gains.copy()
    tables = model.tables
    for first, others in repeats.items():
        if not others or model.had_gaps[first] or features[first].text_terms is not None:
            continue
        family = [first, *others]
        members = {j: _codes_in(features[first], features[j]) for j in others}
        tables = _dealt_out(tables, first, members)
        factors[family] = factors[first] / len(family)
        gains[family] = gains[first] / len(family)
        terms[first] = terms[first] / len(family)
        for j, codes in members.items():
            terms[j] = terms[first][codes]
    return replace(model, terms=np.vstack(terms), feature_weights=factors, gains=gains, tables=tables)


def _codes_in(first: Feature, member: Feature) -> Array:
    """Return the first feature's code for each code of one that repeats it."""
    codes = np.full(member.size + 1, first.size)
    codes[member.codes] = first.codes
    return codes


def _dealt_out(tables: CorrectionTables, first: int, members: dict[int, Array]) -> CorrectionTables:
    """Give the tables that test a feature to it and to its repeats in turn. Each comes with its `_codes_in`."""
    own_inputs = np.flatnonzero(tables.sources == first)
    is_own = np.isin(tables.inputs, own_inputs)
    turns = is_own.any(axis=1).cumsum() % (len(members) + 1)
    inputs = tables.inputs.copy()
    sources = tables.sources.tolist()
    by_code = list(tables.bytes)
    for turn, (member, codes) in enumerate(members.items(), 1):
        is_dealt = is_own & (turns == turn)[:, None]
        inputs[is_dealt] = len(sources) + own_inputs.searchsorted(inputs[is_dealt])
        sources += [member] * len(own_inputs)
        by_code += [tables.bytes[number].take(codes) for number in own_inputs]
    return replace(tables, sources=np.array(sources, np.int32), bytes=tuple(by_code), inputs=inputs)
