"""The compiled modules, whose sources are in src/nbfast/_core. They check sizes, and call the kernels.

Nothing here explains bad input. A call reports that it met some, and the Python layer finds the words.
"""

from .boosting.booster import (
    CELL_SCALE,
    COMBINATION_LIMIT,
    DISCRIMINANT_LIMIT,
    JUDGE_COUNT,
    MOST_CORRECTION_DEPTH,
    MOST_CORRECTION_TABLES,
    Booster,
    state_pitch,
)
from .boosting.features import bin_into, rate_levels, sums_by_byte
from .boosting.network import TermLayout, pair_information
from .boosting.tuning import loss_sums, sum_logs
from .dispatch import available_isas, current_core, current_isa, leave_core, use_isa
from .families.arithmetic import OVERFLOW, RESIDUE, subtracted
from .families.categories import CategoryColumns
from .families.code_book import Category, CodeBook, join_twins
from .families.code_table import MOST_CATEGORY_CELLS, CodeTable
from .families.codes import CodeFeatures
from .families.counting import LANE_GROUP, SMALL_CODE_LIMIT, SMALL_CODE_PLANES, count_into, is_readable, pool_moments
from .families.counts import Counts
from .families.family import ColumnFamily, Family
from .families.measurements import NormalColumns, NormalFeatures, NumberColumns, PoissonColumns
from .families.moments import MomentTable
from .families.other_kinds import OtherColumn
from .families.prior import Prior
from .families.sums import SumFeatures
from .live import SMALL_BATCH, LiveModel
from .predictor import Decider, Learner, Predictor, end_many, end_one, rows_in
from .reading.arrow import number_strings
from .reading.cell_readers import CalledReader, CellKeeper, CellReader, DateReader, TextReader
from .reading.fillings import MatrixFrames, TableFrames
from .reading.labels import copy_small, number_labels, renumber
from .reading.object_columns import keys_of, plain_matrix, plain_numbers, values_under
from .reading.row_reader import RowReader, csr_types
from .scoring.endings import DecisionRule, Ending, Shortlist
from .scoring.explainers import CONTEST, ColumnExplainer, Contests
from .scoring.ranking import largest_first, largest_in_rows
from .scoring.scorer import Scorer
from .scoring.slots import CodeLayout
from .scoring.tables import SHORT_LIST_LENGTH
from .scoring.text_odds import text_entries
from .state import State
from .text.analyzer import MOST_NGRAM_TOKENS, Analyzer
from .text.cells import CELL, CellStore, count_cells
from .text.corrections import Corrector, theta_in_use
from .text.formula import Formula
from .text.learner import TextLearner
from .text.stop_words import StopWords
from .text.text_family import TextFamily
from .text.text_scorer import TextScorer
from .text.texts import Texts, index_texts, other_than_strings, running_lengths
from .text.vocabulary import PIECE_BYTE, Vocabulary

__all__ = [
    "CELL",
    "CELL_SCALE",
    "COMBINATION_LIMIT",
    "CONTEST",
    "DISCRIMINANT_LIMIT",
    "JUDGE_COUNT",
    "LANE_GROUP",
    "MOST_CATEGORY_CELLS",
    "MOST_CORRECTION_DEPTH",
    "MOST_CORRECTION_TABLES",
    "MOST_NGRAM_TOKENS",
    "OVERFLOW",
    "PIECE_BYTE",
    "RESIDUE",
    "SHORT_LIST_LENGTH",
    "SMALL_BATCH",
    "SMALL_CODE_LIMIT",
    "SMALL_CODE_PLANES",
    "Analyzer",
    "Booster",
    "CalledReader",
    "Category",
    "CategoryColumns",
    "CellKeeper",
    "CellReader",
    "CellStore",
    "CodeBook",
    "CodeFeatures",
    "CodeLayout",
    "CodeTable",
    "ColumnExplainer",
    "ColumnFamily",
    "Contests",
    "Corrector",
    "Counts",
    "DateReader",
    "Decider",
    "DecisionRule",
    "Ending",
    "Family",
    "Formula",
    "Learner",
    "LiveModel",
    "MatrixFrames",
    "MomentTable",
    "NormalColumns",
    "NormalFeatures",
    "NumberColumns",
    "OtherColumn",
    "PoissonColumns",
    "Predictor",
    "Prior",
    "RowReader",
    "Scorer",
    "Shortlist",
    "State",
    "StopWords",
    "SumFeatures",
    "TableFrames",
    "TermLayout",
    "TextFamily",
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
    "join_twins",
    "keys_of",
    "largest_first",
    "largest_in_rows",
    "leave_core",
    "loss_sums",
    "number_labels",
    "number_strings",
    "other_than_strings",
    "pair_information",
    "plain_matrix",
    "plain_numbers",
    "pool_moments",
    "rate_levels",
    "renumber",
    "rows_in",
    "running_lengths",
    "state_pitch",
    "subtracted",
    "sum_logs",
    "sums_by_byte",
    "text_entries",
    "theta_in_use",
    "use_isa",
    "values_under",
]
