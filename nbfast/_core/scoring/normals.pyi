from ..._util.types import Array, Floats

POINT_MASS: float

SHARPEST: float

def normal_scales(means: Floats, variances: Floats, live: Array) -> Floats: ...
def normal_biases(
    means: Floats, scales: Floats, centres: Floats, prior: Floats
) -> tuple[Floats, Floats, list[int]]: ...
