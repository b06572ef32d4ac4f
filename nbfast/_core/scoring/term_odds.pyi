from typing import Self, final

from ..._plan.plan import Plan

@final
class TermOdds:
    def __new__(cls, plan: Plan) -> Self: ...
