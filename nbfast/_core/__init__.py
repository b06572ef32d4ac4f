"""The compiled modules, whose sources are in src/nbfast/_core. They check sizes, and call the kernels.

Nothing here explains bad input. A call reports that it met some, and the Python layer finds the words.
"""

from .analyzer import MOST_NGRAM_TOKENS, Analyzer
from .arrow import number_strings
from .booster import (
    CELL_SCALE,
    DISCRIMINANT_LIMIT,
    MOST_CORRECTION_DEPTH,
    MOST_CORRECTION_TABLES,
    Booster,
    bin_into,
    state_pitch,
)
from .cell_readers import CellReader, DateReader, TextReader
from .cells import CELL, CellStore, count_cells
from .code_column import CodeColumn
from .corrections import LESSON, MOST_LESSONS, Corrector, theta_in_use
from .counting import LANE_GROUP, SMALL_CODE_LIMIT, SMALL_CODE_PLANES, count_into, is_readable, pool_moments
from .dispatch import available_isas, current_core, current_isa, leave_core, use_isa
from .endings import DecisionRule, Ending, Shortlist
from .explainers import CONTEST, ColumnExplainer, Contests, largest_first, largest_in_rows, text_entries
from .fillings import DictFrames, MatrixFrames
from .formula import Formula
from .labels import copy_small, number_labels, renumber
from .learner import TextLearner
from .network import TermLayout, pair_information
from .normals import POINT_MASS, SHARPEST, normal_scales
from .object_columns import keys_of, plain_matrix, plain_numbers, values_under
from .predictor import Decider, Learner, Predictor, end_many, end_one
from .row_learner import SMALL_BATCH, RowLearner
from .row_reader import RowReader, csr_types
from .scorer import Scorer
from .slots import CodeLayout
from .stop_words import StopWords
from .sums_learner import SumsLearner
from .table_learner import TableLearner
from .tables import SHORT_LIST_LENGTH
from .texts import Texts, TextScorer, index_texts, other_than_strings, running_lengths
from .tuning import loss_sums, sum_logs
from .vocabulary import Vocabulary

__all__ = [
    "CELL",
    "CELL_SCALE",
    "CONTEST",
    "DISCRIMINANT_LIMIT",
    "LANE_GROUP",
    "LESSON",
    "MOST_CORRECTION_DEPTH",
    "MOST_CORRECTION_TABLES",
    "MOST_LESSONS",
    "MOST_NGRAM_TOKENS",
    "POINT_MASS",
    "SHARPEST",
    "SHORT_LIST_LENGTH",
    "SMALL_BATCH",
    "SMALL_CODE_LIMIT",
    "SMALL_CODE_PLANES",
    "Analyzer",
    "Booster",
    "CellReader",
    "CellStore",
    "CodeColumn",
    "CodeLayout",
    "ColumnExplainer",
    "Contests",
    "Corrector",
    "DateReader",
    "Decider",
    "DecisionRule",
    "DictFrames",
    "Ending",
    "Formula",
    "Learner",
    "MatrixFrames",
    "Predictor",
    "RowLearner",
    "RowReader",
    "Scorer",
    "Shortlist",
    "StopWords",
    "SumsLearner",
    "TableLearner",
    "TermLayout",
    "TextLearner",
    "TextReader",
    "TextScorer",
    "Texts",
    "Vocabulary",
    "available_isas",
    "bin_into",
    "copy_small",
    "count_cells",
    "count_into",
    "csr_types",
    "current_core",
    "current_isa",
    "end_many",
    "end_one",
    "index_texts",
    "is_readable",
    "keys_of",
    "largest_first",
    "largest_in_rows",
    "leave_core",
    "loss_sums",
    "normal_scales",
    "number_labels",
    "number_strings",
    "other_than_strings",
    "pair_information",
    "plain_matrix",
    "plain_numbers",
    "pool_moments",
    "renumber",
    "running_lengths",
    "state_pitch",
    "sum_logs",
    "text_entries",
    "theta_in_use",
    "use_isa",
    "values_under",
]
