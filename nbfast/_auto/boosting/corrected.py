"""What `AutoNB(structure="corrected")` keeps of its rows."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from ..._plan.corrected import Corrected, CorrectionTables
from ..._plan.repairs import Repairs
from ..._statistics.network import Network
from ..._storage.values import MODERATE, Reader, Writer
from ..._util.types import Array, Codes, Floats
from ..coded_columns import CodedColumns, CodedStatistics


@dataclass(frozen=True)
class CorrectedModel(CodedStatistics):
    """A naive Bayes score and its correction tables."""

    structure: ClassVar[str] = "corrected"

    terms: Floats  # (the codes of one feature after another's, classes), already times their factors
    feature_weights: Floats  # the factor on each feature's terms, or on those that a text brings
    gains: Floats  # in the log-likelihood, that the fit credited to each feature
    had_gaps: Array  # of each feature
    rated: Codes  # the features whose categories the tests read by their rates. The last of those is the gap
    tables: CorrectionTables
    repairs: Repairs

    @property
    def offsets(self) -> float:
        """What each class adds to its log prior, which here is nothing."""
        return 0.0

    @property
    def unknown_codes(self) -> Codes:
        """The code of each feature that the tables know nothing about, or -1.

        As a rule it is that of a missing number or an unseen category. But rates know what a new category is worth.
        """
        codes = self.coded.sizes.astype(np.int32)
        numbers = np.intersect1d(np.arange(len(self.coded.edges)), self.tables.tested_sources).astype(np.intp)
        codes[numbers[self.had_gaps[numbers]]] = -1
        codes[self.rated] = np.where(self.had_gaps[self.rated], -1, codes[self.rated] - 1)
        return codes

    def block(self) -> Corrected:
        """Return the model's one block."""
        return Corrected(
            network=Network.naive(self.coded.sizes),
            table=self.terms,
            edges=self.coded.edges,
            temperature=1.0,
            importances=self.gains,
            unknown_codes=self.unknown_codes,
            tables=self.tables,
            text_weights={first: float(self.feature_weights[first]) for first in self.coded.text_firsts},
            repairs=self.repairs,
        )

    def write(self, writer: Writer) -> None:
        """Hand over the columns, the terms and the tables, to be saved."""
        writer.details["structure"] = self.structure
        for part in self.coded, self.tables, self.repairs:
            part.write(writer)
        for name in "terms", "feature_weights", "gains":
            writer.table(name, getattr(self, name))
        writer.tensor("had_gaps", np.packbits(self.had_gaps))
        writer.tensor("rated", self.rated)

    @classmethod
    def read(cls, reader: Reader, weights: Floats) -> Self:
        """Take back what `write` saved."""
        classes = len(weights)
        coded = CodedColumns.read(reader, classes)
        features = len(coded.sizes)
        tables = CorrectionTables.read(reader, coded.sizes, len(coded.edges), classes)
        return cls(
            weights,
            coded,
            terms=reader.table("terms", sum(coded.sizes.tolist()) + features, classes, low=-MODERATE, high=MODERATE),
            feature_weights=reader.table("feature_weights", features, high=MODERATE),
            gains=reader.table("gains", features, high=MODERATE),
            had_gaps=reader.bits("had_gaps", features),
            rated=reader.whole_numbers("rated", None, len(coded.edges), features - 1),
            tables=tables,
            repairs=Repairs.read(reader, features, classes, tables.discriminants),
        )
