from ..._util.types import Array, Codes, Floats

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
