"""An estimator of each kind with rows for it, small enough to keep as files."""

import numpy as np

import nbfast

INDEX = np.arange(60)
LABELS = np.array(["x", "y", "z"])[INDEX % 3]
COUNTS = (INDEX[:, None] * [3, 5, 7, 11] % 13 + INDEX[:, None] % 3 * [2, 0, 1, 5]) // 4
RECORDS = [
    {
        "size": None if i % 11 == 0 else a + 3.5 * (i % 3),
        "colour": ["red", "grün", 2, True][(b + i % 3) % 4],
        "calls": c,
    }
    for i, (a, b, c, _) in enumerate(COUNTS.tolist())
]
TEXTS = [f"Word{a} and {'好坏中'[i % 3]} a-rather-long-token{b} {c}!" for i, (a, b, c, _) in enumerate(COUNTS.tolist())]
NOTES = [
    row | {"note": f"{text} as we said", "at": f"2024-{i % 12 + 1:02}-{i % 28 + 1:02}T{i % 3:02}:30"}
    for i, (row, text) in enumerate(zip(RECORDS, TEXTS, strict=True))
]

VERSION_1_CASES = {
    "gaussian": (lambda: nbfast.GaussianNB(priors=[0.2, 0.3, 0.5]), COUNTS / 3 + [0, 0, 0, 1e9]),
    "multinomial": (lambda: nbfast.MultinomialNB(alpha=(0.5, 1, 2, 3)), COUNTS),
    "complement": (lambda: nbfast.ComplementNB(norm=True), COUNTS),
    "bernoulli": (lambda: nbfast.BernoulliNB(binarize=1), COUNTS),
    "categorical": (lambda: nbfast.CategoricalNB(min_categories=7, handle_unknown="ignore"), COUNTS),
    "mixed": (lambda: nbfast.MixedNB(columns={"calls": "poisson"}, ddof=1), RECORDS),
    "auto-tree": (lambda: nbfast.AutoNB(structure="tree"), RECORDS),
    "auto-averaged": (lambda: nbfast.AutoNB(structure="averaged"), RECORDS),
    "text": (lambda: nbfast.TextNB(stop_words={"and"}), TEXTS),
    "text-tfidf": (lambda: nbfast.TextNB(weighting="tfidf", ngram_range=(2, 3), min_df=2, model="multinomial"), TEXTS),
}
CASES = VERSION_1_CASES | {"mixed-notes": (nbfast.MixedNB, NOTES), "auto": (nbfast.AutoNB, NOTES)}


def fitted(name, weights=None):
    make, X = CASES[name]
    return make().fit(X, LABELS, weights), X


def places(node):
    """Every container and key in a model file's JSON, to damage it there."""
    for key in node.keys() if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield node, key
        yield from places(node[key])
