from ..._util.types import Floats

RESIDUE: float
OVERFLOW: str

def subtracted(ours: Floats, theirs: Floats) -> Floats | None: ...
