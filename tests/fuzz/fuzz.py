"""Coverage-guided fuzzers for the project's parsers. `.ci/sanitize fuzz TARGET` runs one under the sanitizers."""

import contextlib
import json
import re
import sys
import warnings
from collections import Counter
from pathlib import Path

import atheris
import numpy as np
import scipy.sparse as sp

with atheris.instrument_imports(include=["nbfast"]):
    import nbfast
    from nbfast import _core
    from nbfast._io.loading import from_bytes
    from nbfast._storage import container

sys.path.insert(0, str(Path(__file__).parent.parent))
import frames
from cases import CASES, COUNTS, LABELS, fitted, places
from stored import MODELS

warnings.simplefilter("error", RuntimeWarning)
FILES = [(fitted(name)[0]._to_bytes(), CASES[name][1]) for name in CASES]
FILES += [(make()._to_bytes(), X) for make, X in map(MODELS.get, ["text-compact", "text-corrected", "auto-codes"])]
FIVE = [fitted(name)[0] for name in list(CASES)[:5]] + [nbfast.BernoulliNB(alpha=0).fit(COUNTS, LABELS)]
ODD = [
    None,
    True,
    -1,
    0,
    1,
    2,
    40,
    2**31 - 3,
    10**30,
    1e-320,
    0.5,
    1e308,
    "",
    "ignore",
    "categorical",
    "bernoulli",
    "char",
]
ODD += [[], {}, [0], [[1]], {"float": "nan"}, {"tuple": [1, 32]}, {"dict": [[0, "poisson"]]}, {"objects": [1]}]


def files(source):
    """Damages a good file, mostly under a fresh checksum, so that the checks behind it are reached."""
    data, X = source.PickValueInList(FILES)
    document, tensors, _ = container.unpack(data)
    for _ in range(source.ConsumeIntInRange(1, 3)):
        if source.ConsumeBool():
            node, key = source.PickValueInList(list(places(document)))
            node[key] = json.loads(json.dumps(source.PickValueInList([*ODD, source.ConsumeUnicode(4)])))
        else:
            name = source.PickValueInList(sorted(tensors))
            tensor = tensors[name].astype(float if name.endswith("values") else tensors[name].dtype)
            raw, new = tensor.reshape(-1).view(np.uint8), source.ConsumeBytes(source.ConsumeIntInRange(1, 16))
            at = source.ConsumeIntInRange(0, len(raw))
            raw[at : at + len(new)] = list(new[: len(raw) - at])
            tensors[name] = tensor
    data = bytearray(container.pack(document, tensors))
    if source.ConsumeIntInRange(0, 9) == 9:
        at = source.ConsumeIntInRange(0, len(data))
        data[at : at + source.ConsumeIntInRange(0, 8)] = source.ConsumeBytes(source.ConsumeIntInRange(0, 8))
    with contextlib.suppress(ValueError), warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        model = from_bytes(bytes(data))
        assert np.allclose(model.predict_proba(X[:33]).sum(axis=1), 1)
        repr(model), str(model.explain(X[1])), getattr(model, "vocabulary_", None)


def tokens(source):
    mode, least = source.PickValueInList(["unicode", "sklearn", "char", str.split]), source.ConsumeIntInRange(1, 3)
    ngrams, times = (least, least + source.ConsumeIntInRange(0, 2)), source.PickValueInList([1, 1, 3, 70, 900])
    text = source.ConsumeUnicode(400) * times
    default = nbfast.TextNB().partial_fit([text, text[::2]], [0, 1], [0, 1]).learn_one(text[1:], 0)
    default.unlearn_one(text[1:], 0).compact().explain(text[::3])
    assert np.isclose(nbfast.merge([default]).explain(text[2:]).log_odds, default.explain(text[2:]).log_odds)
    model = nbfast.TextNB(tokens=mode, ngram_range=ngrams, weighting="count", model="multinomial")
    counts = model.partial_fit([text, text[::2]], [0, 1], [0, 1]).feature_count_[0]
    assert np.isclose(model.predict_joint_log_proba([text])[0, 0], np.log(0.5) + counts @ model.feature_log_prob_[0])
    if mode == "sklearn" and ngrams == (1, 1):
        assert +Counter(dict(zip(model.vocabulary_, counts, strict=True))) == Counter(
            re.findall(r"\w\w+", text.lower())
        )


def sparse(source):
    _core.use_isa(source.PickValueInList(_core.available_isas()))
    model, rows = source.PickValueInList(FIVE), source.PickValueInList([1, 2, 33])
    index_type, dtype = source.PickValueInList(["i4", "i8"]), source.PickValueInList(["f8", "f4", "i1", "u8", "?"])
    indptr = np.cumsum([0, *source.ConsumeIntListInRange(rows, 0, 9)]).astype(index_type)
    indices = np.array(source.ConsumeIntListInRange(int(indptr[-1]), 0, 3), index_type)
    data = np.array(source.ConsumeIntListInRange(len(indices), 0, 3)).astype(dtype)
    for _ in range(source.ConsumeIntInRange(0, 2)):
        raw = source.PickValueInList([indptr, indices, data][: 2 if dtype == "?" else 3]).view(np.uint8)
        raw[source.ConsumeIntInRange(0, len(raw)) :][:1] = source.ConsumeIntInRange(0, 255)
    matrix = sp.csr_array((rows, 4))
    matrix.data, matrix.indices, matrix.indptr = data, indices, indptr
    with contextlib.suppress(ValueError):
        assert np.allclose(model.predict_proba(matrix).sum(axis=1), 1)
        model.explain_many(matrix).top(2)
        assert (
            indptr[0] >= 0 and (np.diff(indptr) >= 0).all() and np.isin(indices[indptr[0] : indptr[-1]], range(4)).all()
        )
    with contextlib.suppress(ValueError):
        if not (isinstance(model, nbfast.CategoricalNB) and (data > 1e4).any()):  # a large table is only slow
            type(model)().fit(matrix, np.arange(rows) % 2)


def arrow(source):
    """Sliced, chunked, empty and null-filled columns of every type get the same answer or error on both paths."""
    pick = source.PickValueInList
    frames.assert_both_paths_agree(pick(frames.MODELS), pick(frames.FORMS)(frames.table_of(pick)))


def dicts(source):
    """Rows that change while they are read get some answer or error, and no crash."""
    rows = frames.changing_rows(source.PickValueInList)
    model = source.PickValueInList(frames.MODELS[:2])
    call = source.PickValueInList([model.predict, model.explain_many, lambda X: nbfast.MixedNB().fit(X, [0] * len(X))])
    with contextlib.suppress(ValueError, TypeError, RuntimeError), warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        call(rows)


if __name__ == "__main__":
    target = {"files": files, "tokens": tokens, "sparse": sparse, "arrow": arrow, "dicts": dicts}[sys.argv.pop(1)]
    atheris.Setup(sys.argv, lambda data: target(atheris.FuzzedDataProvider(data)))
    atheris.Fuzz()
