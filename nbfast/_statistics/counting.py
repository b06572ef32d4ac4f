"""Runs the counting kernels over a batch, on threads, with the same bits for any number of them.

Rows are cut into bands by the data's shape alone, and each band has its own table. Where tables are too large
for that, threads share one and take different classes.
"""

from collections.abc import Iterator
from typing import Literal

from .. import _core
from .._input.matrix import Matrix
from .._input.rules import Rule
from .._util.tables import aligned_empty
from .._util.threads import even_ranges, run_tasks, threads_for
from .._util.types import Floats
from .batch import Batch

MOST_CELLS = 2**31 - 2  # of a (classes, features) table; the kernels index features with 32 bits
VALUES_PER_STEP = 1 << 24
ROW_COST = 8  # in values
BAND_VALUES = 1 << 18
MOST_BANDS = 32
MOST_BAND_CELLS = 1 << 19  # of all the bands' tables together
TURNS = 4  # tables of a band that its rows go to in turn, if they have so few cells that sums would queue
FEW_CELLS = 512
LONG_ROW = 64  # values; passing over shorter rows costs as much as counting them


def count(
    batch: Batch[Matrix],
    statistic: Literal["sums", "moments", "codes", "small_codes", "maxima"],
    rule: Rule,
    layout: _core.CodeLayout | None = None,
) -> tuple[Floats, Floats]:
    """Count a batch into one table for each band of rows. src/kernels describes each statistic's planes.

    Return the classes' weights, (tables, classes), and the planes, (tables, classes, planes, width).
    """
    X = batch.X
    classes = batch.classes
    width = X.shape[1] if layout is None else layout.width + 1
    if classes * width > MOST_CELLS:
        raise ValueError(f"{classes:,} classes by {width:,} features is past the limit of {MOST_CELLS:,} cells.")
    planes = {"moments": 3 + X.is_sparse, "small_codes": _core.SMALL_CODE_PLANES}.get(statistic, 1)
    pitch = -(-width // _core.LANE_GROUP) * _core.LANE_GROUP
    values = (X.stored // len(X) + ROW_COST) * len(batch.labels)
    cells = classes * planes * pitch
    can_share = X.stored >= LONG_ROW * len(X)
    bands = _bands(len(batch.labels), values, cells, can_share)
    turns = TURNS if statistic == "moments" and len(bands) > 1 and cells <= FEW_CELLS and not X.is_sparse else 1
    records = aligned_empty((len(bands), turns, classes, _core.LANE_GROUP + planes * pitch))
    threads = threads_for(values * (2 if X.is_sparse else 0.4))
    faults = []

    def fill(table: Floats, band: tuple[int, int], share: tuple[int, int]) -> Iterator[None]:
        """Count a band's rows of some of the classes into the band's table, a step at a time."""
        # A fresh page that is read before it is written faults twice, and the second time interrupts every thread.
        table[:, slice(*share)] = 0
        for rows, piece in X.pieces(*band, VALUES_PER_STEP):
            weights = None if batch.weights is None else batch.weights[rows]
            row = _core.count_into(
                table, pitch, statistic, piece, rows.start, rule, batch.labels[rows], weights, layout, *share
            )
            if row >= 0:
                faults.append(rows.start + row)
                return
            yield

    shares = even_ranges(classes, max(1, threads // len(bands)) if can_share else 1)
    run_tasks(
        [fill(table, band, share) for table, band in zip(records, bands, strict=True) for share in shares], threads
    )
    if faults:
        X.refuse(min(faults), rule, batch.estimator_name)
    records = records.reshape(-1, *records.shape[2:])
    by_plane = records[:, :, _core.LANE_GROUP :].reshape(len(records), classes, planes, pitch)
    return records[:, :, 0], by_plane[..., :width]


def _bands(rows: int, values: int, table_cells: int, can_share: bool) -> list[tuple[int, int]]:
    """Cut the rows into bands: a power of two, and few enough that adding their tables costs little."""
    fillings = values // table_cells
    cheap = fillings // (256 if can_share else 64)  # threads that can share out the classes need fewer bands
    most = min(values // BAND_VALUES, max(cheap, min(2, fillings // 8)), MOST_BAND_CELLS // table_cells)
    return even_ranges(rows, 1 << min(max(most, 1), MOST_BANDS).bit_length() - 1)


def add_bands(table: Floats) -> Floats:
    """Add up the bands' tables in order, so that a count which equals its class's weight in each does in the sum."""
    total: Floats = sum(table[1:], table[0])
    return total
