"""Compiles a plan, with the source that suits its rows."""

from .. import _core
from .._plan.plan import Plan
from .._plan.schema import MatrixSchema, TableSchema
from .._plan.tokens import Tokens
from .matrix import MatrixSource
from .table import TableSource
from .text import TextSource


def scorer_for(plan: Plan) -> _core.Scorer:
    """Return the compiled form of a plan."""
    if isinstance(plan.schema, MatrixSchema):
        return _core.Scorer(plan, MatrixSource(plan.schema))
    if isinstance(plan.schema, TableSchema):
        return _core.Scorer(plan, TableSource(plan.schema))
    (block,) = plan.blocks
    assert isinstance(block, Tokens)
    return _core.Scorer(plan, TextSource(block))
