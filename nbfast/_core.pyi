from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from threading import RLock
from typing import Any, Literal, Self, final

from numpy.typing import ArrayLike

from ._input.encoders import Encoder
from ._input.rules import Rule
from ._types import Array, Codes, Floats, Mode, Piece

LANE_GROUP: int
PICK_LIST: int
SMALL_CODE_LIMIT: int
SMALL_CODE_PLANES: int
POINT_MASS: float
SHARPEST: float
MOST_NGRAM_TOKENS: int
csr_types: set[type]

def current_core() -> int: ...
def leave_core(core: int) -> None: ...
def available_isas() -> list[str]: ...
def current_isa() -> str: ...
def use_isa(name: str) -> None: ...
def is_readable(array: Array) -> bool: ...
def pool_moments(weights: Floats, origins: Floats, offsets: Floats, squares: Floats) -> Floats: ...
def normal_scales(means: Floats, variances: Floats, live: Array) -> Floats: ...
def normal_biases(
    means: Floats, scales: Floats, centres: Floats, prior: Floats
) -> tuple[Floats, Floats, list[int]]: ...
def copy_small(labels: Array, codes: Codes) -> int: ...
def number_labels(labels: Array, codes: Codes) -> Array: ...
def renumber(codes: Codes, new_codes: Codes) -> None: ...
def count_into(
    records: Floats,
    pitch: int,
    statistic: Literal["sums", "moments", "codes", "small_codes", "maxima"],
    piece: Piece,
    first_row: int,
    rule: Rule,
    labels: Codes,
    weights: Floats | None,
    layout: CodeLayout | None,
    first_class: int,
    end_class: int,
) -> int: ...
def sum_logs(
    table: Floats,
    bounds: Array,
    index: Codes,
    values: Floats,
    labels: Codes,
    weights: Floats,
    alphas: Floats,
    is_complement: bool,
) -> Floats: ...
def loss_sums(terms: Floats, labels: Floats, row_weights: Floats, parameters: Floats) -> Floats: ...
def number_strings(capsule: object, codes: Array) -> list[str] | None: ...
def other_than_strings(texts: list[Any]) -> list[int]: ...
def running_lengths(texts: list[str], extra: int) -> Array: ...
def index_texts(
    analyzer: Analyzer, batches: Iterable[Iterable[str]]
) -> Iterator[tuple[Vocabulary, Codes, Codes, Array] | None]: ...

@final
class Vocabulary:
    def __new__(cls, text: Array | None = None, parts: Codes | None = None) -> Self: ...
    def __len__(self) -> int: ...
    def find(self, other: Vocabulary) -> Codes: ...
    def joined(self, others: Iterable[Vocabulary]) -> tuple[Vocabulary, list[Codes]]: ...
    def orders(self) -> Codes: ...
    def export(self) -> tuple[Array, Codes]: ...
    def names(self, nodes: Iterable[int], separator: str) -> list[str]: ...

@final
class Analyzer:
    def __new__(
        cls,
        splitting: str,
        least: int,
        most: int,
        lowercase: bool,
        stop_words: StopWords | None,
        prepare: Callable[[str], str],
        classify: Callable[[int], tuple[bytes, bytes]],
    ) -> Self: ...
    def tokens(self, text: str) -> list[str]: ...

@final
class StopWords:
    def __new__(cls, vocabulary: Vocabulary, is_stop: Array) -> Self: ...

@final
class TextReader:
    def __new__(
        cls,
        analyzer: Analyzer,
        vocabulary: Vocabulary,
        *,
        columns: Codes | None,
        frequency: str,
        idf: Floats | None,
        norm: int,
        temperature: float,
        offsets: Floats,
        when_empty: Floats,
    ) -> Self: ...

def pair_information(
    codes: Codes, sizes: Codes, labels: Codes, weights: Floats, classes: int, first: int, end: int
) -> Floats: ...

@final
class TermLayout:
    def __new__(cls, sizes: Array, children: Array, parents: Array, groups: int) -> Self: ...
    @property
    def slots(self) -> int: ...
    def count_into(
        self, counts: Floats, codes: Codes, labels: Codes, weights: Floats, first: int, end: int
    ) -> None: ...
    def held_out(
        self,
        out: Floats,
        codes: Codes,
        labels: Codes,
        weights: Floats,
        marginals: Floats,
        logs: Floats,
        counts: Floats,
        totals: Floats,
        back_off: float,
        ends: Codes,
    ) -> None: ...

@final
class CodeLayout:
    def __new__(cls, sizes: ArrayLike, accepted: ArrayLike) -> Self: ...
    @property
    def features(self) -> int: ...
    @property
    def width(self) -> int: ...
    @property
    def accepted(self) -> Array: ...

@final
class RowReader:
    def __new__(
        cls,
        keys: Sequence[Hashable],
        positions: Sequence[int],
        width: int,
        encoders: Sequence[Encoder],
        optional: Sequence[bool],
    ) -> Self: ...

@final
class Scorer:
    @property
    def model(self) -> Any: ...
    @property
    def rule(self) -> Rule: ...
    @property
    def layout(self) -> CodeLayout: ...
    @property
    def labels(self) -> tuple[Any, ...]: ...
    def __new__(
        cls,
        model: object,
        rule: Rule,
        classes: Array,
        labels: Sequence[object],
        *,
        prior: Floats,
        bias: Floats,
        weights: Floats,
        scales: Floats | None = None,
        centres: Floats | None = None,
        layout: CodeLayout | None = None,
        picks: Floats | None = None,
        reader: RowReader | None = None,
        text: TextReader | None = None,
        network: TermLayout | None = None,
        edges: Sequence[Floats] = (),
        temperature: float = 1,
        zero_bias: Floats | None = None,
        pinned: Array | Sequence[int] = (),
        has_impossible: bool = False,
        keeps_float32: bool = False,
        has_names: bool = False,
    ) -> Self: ...
    def terms(self, stored: float, rows: float) -> float: ...
    def new_result(self, mode: Mode, rows: int, from_float32: bool) -> Array: ...
    def score_texts(self, result: Array, mode: Mode, strings: Iterable[str]) -> None: ...
    def score_into(self, result: Array, mode: Mode, piece: Piece) -> int: ...

class Predictor:
    _scorer: Scorer | None
    _model: Any
    @property
    def _lock(self) -> RLock: ...
    def predict(self, X: Any) -> Array: ...
    def predict_proba(self, X: Any) -> Array: ...
    def predict_log_proba(self, X: Any) -> Array: ...
    def predict_joint_log_proba(self, X: Any) -> Array: ...
    def predict_one(self, x: Any) -> Any: ...
    def predict_proba_one(self, x: Any) -> dict[Any, float]: ...
