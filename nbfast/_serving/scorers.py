"""Compiles a plan, with the source that suits its rows."""

from .. import _core
from .._plan.plan import Plan
from .._plan.schema import MatrixSchema, TableSchema
from .._plan.tokens import Tokens
from .matrix import MatrixSource
from .table import TableSource
from .text import TextSource


def scorer_for(plan: Plan, counts: _core.Counts | None = None) -> _core.Scorer:
    """Return the compiled form of a plan. That of a live model follows its counts."""
    if isinstance(plan.schema, MatrixSchema):
        return _core.Scorer(plan, MatrixSource(plan.schema), counts)
    if isinstance(plan.schema, TableSchema):
        return _core.Scorer(plan, TableSource(plan.schema), counts)
    (block,) = plan.blocks
    assert isinstance(block, Tokens)
    return _core.Scorer(plan, TextSource(block), counts)
