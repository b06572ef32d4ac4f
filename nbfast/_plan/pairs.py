"""The block of look-ups that may depend on a second feature, as in `AutoNB`'s tree and its averaged model.

    terms = the shared terms + temperature * log(the mean over the groups of exp(the group's terms))

_statistics/network.py says how the table is laid out. A group whose own feature is missing is left out.
"""

from dataclasses import dataclass

from .._statistics.network import Network
from .._util.types import Codes, Floats
from .block import Block


@dataclass(frozen=True, eq=False)
class PairLookup(Block):
    """Log-probabilities by a feature's code and its parent's. The first features are numbers, cut into bins."""

    kernel = "network"

    network: Network
    table: Floats  # (slots, classes). Outside the averaged groups, each term is already times its weight
    edges: tuple[Floats, ...]  # of the bins of each numeric feature
    temperature: float  # of the averaged groups
    importances: Floats  # of each feature
    unknown_codes: Codes  # the code of each feature that training never met, or -1

    @property
    def features(self) -> int:
        return len(self.network.sizes)

    def parents(self) -> dict[int, int]:
        return self.network.links()

    def distances(self, class_shares: Floats) -> Floats:
        return self.importances
