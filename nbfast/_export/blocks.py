"""The terms of each kind of block, as operations on a graph. _plan/ has the formulas."""

import math

import numpy as np

from .._plan.block import Block
from .._plan.combinations import GAP_KEY, Combination
from .._plan.corrected import Corrected
from .._plan.linear import Flags, Linear, Poisson
from .._plan.lookup import Lookup
from .._plan.normal import Normal
from .._plan.pairs import PairLookup
from .._util.numbers import log, starts_of
from .._util.types import Array, Floats
from .graph import Values

IMPOSSIBLE = -1e290  # stands for log 0, since databases differ on infinity. Sums of many stay finite
FARTHEST = 1e100  # from a mean, in units of spread. Its square is far from IMPOSSIBLE


def terms_of(block: Block, x: Values) -> Values:
    """Return the sum of a block's terms in each class, up to what is the same in all."""
    if isinstance(block, Flags):
        block = block.term_by_term()
    if isinstance(block, Poisson):
        largest = block.rates.max(axis=1, keepdims=True)
        block = Linear(np.where(largest > 0, log(block.rates / np.maximum(largest, 1e-300)), 0), largest - block.rates)
    if isinstance(block, Normal):
        return _normal(block, x)
    if isinstance(block, Linear):
        return _linear(block, x)
    if isinstance(block, Lookup):
        return _lookup(block, x)
    if isinstance(block, Corrected):
        return _corrected(block, x)
    if isinstance(block, PairLookup):
        return _network(block, _network_codes(block, x))
    raise ValueError(f"A block of the kind {type(block).__name__} cannot be exported.")


def finite(logs: Floats) -> Floats:
    """Return logarithms with the stand-in for that of 0."""
    return np.maximum(logs, IMPOSSIBLE)


def exp_of(values: Values) -> Values:
    """Return the exponentials of values up to 0. PostgreSQL raises an error where one would underflow."""
    return (values > -700).choose(values.mapped("exp"), 0.0)


def _normal(block: Normal, x: Values) -> Values:
    """Each term is taken less that of the feature's widest class, as a product in which equal spreads cancel."""
    variances = np.where(block.has_density, block.variances, np.nan)
    widest = np.nanargmax(variances, axis=1)[:, None]
    origins = np.take_along_axis(block.means, widest, axis=1)
    shifts = np.where(block.has_density, block.means - origins, 0)
    variances = np.where(block.has_density, variances, np.take_along_axis(variances, widest, axis=1))
    is_constant = ~(variances.any(axis=1) | shifts.any(axis=1))
    variances[is_constant] = 1
    if variances.min() < 1e-200:
        raise ValueError("A class has a variance of 0, which cannot be exported. Fit with var_smoothing above 0.")
    scales = np.sqrt(0.5 / variances)
    least = scales.min(axis=1, keepdims=True)
    heights = np.where(np.reshape(is_constant, (-1, 1)), 0, np.log(scales / math.sqrt(math.pi)))

    reach = FARTHEST / np.maximum(scales.max(axis=1), 1e-200)
    distance = x - block.centres - origins[:, 0]
    clipped = (distance > reach).choose(reach, distance.below(-reach).choose(-reach, distance)).named().upright()
    terms = (clipped * (least - scales) + shifts * scales) * (clipped * (least + scales) - shifts * scales)
    if block.zero_shares is not None and not np.isnan(block.zero_shares).all():
        heights = heights + finite(log(1 - np.nan_to_num(block.zero_shares)))
        zero = np.where(np.isnan(block.zero_shares[:, 0]), np.finfo(float).max, 0)  # which no value is
        terms = x.equals(zero).upright().choose(finite(log(np.nan_to_num(block.zero_shares, nan=1))), terms + heights)
    else:
        terms += heights
    return x.mapped("is missing").upright().choose(0.0, terms).sum()


def _linear(block: Linear, x: Values) -> Values:
    """A weight of -inf counts only where x is not 0."""
    graph = x.graph
    is_missing = x.mapped("is missing")
    forbids = block.weights == -np.inf
    terms = graph.times_matrix(is_missing.choose(0.0, x).named(), np.where(forbids, 0, block.weights))
    if forbids.any():
        terms += graph.times_matrix((x > 0).choose(1.0, 0.0), forbids * IMPOSSIBLE)
    if block.constants is not None:
        terms += graph.times_matrix(is_missing.choose(0.0, 1.0), finite(block.constants))
    return terms if block.offset is None else terms + block.offset


def _codes(x: Values, sizes: Array) -> Values:
    """Return categories' codes, with each feature's size for a value that is missing or out of range."""
    return ((x >= 0) & x.below(sizes)).choose(x, sizes).named()


def _lookup(block: Lookup, x: Values) -> Values:
    """The block's last row is blank."""
    slots = [[*range(start, start + size), -1] for start, size in zip(block.starts, block.sizes, strict=True)]
    return x.graph.look_up(_codes(x, block.sizes), [finite(block.table[own]) for own in slots]).sum()


def _network_codes(block: PairLookup, x: Values) -> Values:
    """Return the bins of a network's numbers, and the codes of its categories."""
    binned = len(block.edges)
    sizes = block.network.sizes
    parts = []
    if binned:
        numbers = x[:binned]
        parts.append(numbers.mapped("is missing").choose(sizes[:binned], x.graph.bins(numbers, block.edges)).named())
    if binned < len(sizes):
        parts.append(_codes(x[binned:], sizes[binned:]))
    return x.graph.joined(parts)


def _network(block: PairLookup, codes: Values) -> Values:
    """Add the shared terms, and the logarithm of the mean over the groups whose own feature is there."""
    graph = codes.graph
    network = block.network
    pitches = np.where(network.parents < 0, 0, network.sizes[network.children] + 1)
    slots = codes[network.children] + codes[np.maximum(network.parents, 0)] * pitches
    tables = np.split(block.table, starts_of(network.lengths)[1:])

    def total(first: int, count: int) -> Values:
        """Return the sum of some terms."""
        return graph.look_up(slots[first : first + count], tables[first : first + count]).sum()

    classes = block.table.shape[1]
    shared = total(0, network.shared) if network.shared else graph.constants(np.zeros(classes))
    if not network.groups:
        return shared
    firsts = range(network.shared, len(tables), network.groups)
    groups = graph.joined([graph.reshape(total(first, network.groups), (1, classes)) for first in firsts])
    is_present = codes[network.heads].below(network.sizes[network.heads])
    groups = is_present.upright().choose(groups, IMPOSSIBLE).named()
    best = groups.max().named()
    # The mean's divisor is the same in every class, as is all of this if no group is present.
    mean = exp_of(groups - best).sum().mapped("log") + (best > IMPOSSIBLE).choose(best, 0.0)
    return shared + mean * block.temperature


def _corrected(block: Corrected, x: Values) -> Values:
    """Add the tables to the naive terms, and repair the sum."""
    graph = x.graph
    tables = block.tables
    codes = _network_codes(block, x)
    terms = _network(block, codes)
    if not len(tables):
        return terms
    is_unknown = codes.equals(block.unknown_codes)
    derived = [_combination(combination, x, codes, is_unknown) for combination in tables.combinations]
    if len(tables.discriminants):
        derived.insert(0, _discriminants(block, codes, is_unknown))
    used = np.unique(tables.inputs)
    sources = graph.joined([codes, *derived])[tables.sources[used]]
    read = graph.reshape(graph.look_up(sources, [tables.bytes[one][:, None] for one in used]), (len(used),)).named()
    unknown_codes = np.append(block.unknown_codes, tables.derived_sizes)[tables.sources[used]]
    cells = graph.corrections(tables, used, read, sources.equals(unknown_codes))
    terms += cells * np.array([0, 1]) if len(cells) == 1 else cells
    repairs = block.repairs
    if not len(repairs.features):
        return terms
    needs = is_unknown[repairs.features].choose(1.0, 0.0).named()
    count = needs.sum()
    offsets = graph.times_matrix(needs, repairs.offsets) / (count > 0).choose(count, 1.0)
    variance = graph.times_matrix(needs, repairs.variances[:, None]) + 1
    return (terms + offsets) * (variance.mapped("log") * -0.5).mapped("exp")


def _discriminants(block: Corrected, codes: Values, is_unknown: Values) -> Values:
    """Return the bin of each discriminant."""
    graph = codes.graph
    discriminants = block.tables.discriminants
    summed = discriminants.features
    tables = [own[: block.network.sizes[j] + 1] for j, own in zip(summed, discriminants.terms, strict=True)]
    terms = graph.look_up(codes[summed], tables).named()
    sums = terms.sum()
    repaired = np.flatnonzero(np.isin(block.repairs.features, summed))
    if not len(repaired):
        return graph.bins(sums.named(), discriminants.edges).named()
    lacks = is_unknown[block.repairs.features[repaired]]
    for place, repair in enumerate(repaired):
        sums += lacks[[place]].choose((terms * block.repairs.stand_ins[repair]).sum(), 0.0)
    bins = graph.bins(sums.named(), discriminants.edges)
    return (lacks.choose(1, 0).sum() > 1).choose(discriminants.sizes, bins).named()


def _combination(combination: Combination, x: Values, codes: Values, is_unknown: Values) -> Values:
    """Return a combination's code. Its keys are made small enough for float64."""
    first, second, keys = combination
    if second < 0:
        number = x[[first]]
        key = number.mapped("is missing").choose(float(GAP_KEY), number)
    else:
        key = codes[[first]] * 2.0**26 + codes[[second]]
        keys = (keys >> 32 << 26) + (keys & (2**32 - 1))
    places = dict(zip(keys.astype(float).tolist(), range(len(keys)), strict=True))
    code = x.graph.number_code(key.named(), places, len(keys))
    return (is_unknown[combination.features].choose(1, 0).sum() > 0).choose(len(keys) + 1, code).named()
