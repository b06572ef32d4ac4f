"""Looks for cliffs: the time for each unit of work as the shape and the form of the input change.

python benchmarks/sweep.py [ESTIMATOR ...]
"""

import sys
from functools import partial

import numpy as np
from common import best_seconds, machine, markdown, on_threads, peak_bytes

import nbfast

THREADS = nbfast.runtime_info()["threads"]
FORMS = {
    "float64": lambda X, y: (X.astype(float), y, None),
    "float32": lambda X, y: (X.astype("f4"), y, None),
    "int64": lambda X, y: (X.astype("i8"), y, None),
    "uint8": lambda X, y: (X, y, None),
    "column-major": lambda X, y: (np.asfortranarray(X, float), y, None),
    "string labels": lambda X, y: (X.astype(float), np.char.add("class ", y.astype("U4")), None),
    "weights": lambda X, y: (X.astype(float), y, 1 + y / 10),
}
CASES = [
    *((50_000, 33, classes, "float64") for classes in (1, 2, 3, 5, 9, 17, 100, 1000)),
    *(
        (max(200, 4_000_000 // (features + 8)), features, 10, "float64")
        for features in (1, 3, 7, 17, 129, 1001, 10_000)
    ),
    *((rows, 33, 10, "float64") for rows in (1, 10, 31, 32, 100, 1000, 3000, 10_000, 30_000, 100_000, 1_000_000)),
    *((100_000, 33, 10, form) for form in list(FORMS)[1:]),
]


def sweep(kind):
    rng = np.random.default_rng(0)
    for rows, features, classes, form in CASES:
        training = max(rows, 20 * classes)
        X, y, weights = FORMS[form](
            rng.integers(6, size=(training, features), dtype="u1"), rng.integers(classes, size=training)
        )
        model, line = kind().fit(X, y, weights), [f"{rows:,}", f"{features:,}", classes, form]
        for call, work in (
            (partial(model.fit, X, y, weights), X.size),
            (partial(model.predict, X[:rows]), rows * features * classes),
        ):
            one, every = best_seconds([on_threads(n, call) for n in (1, THREADS)], budget=0.02)
            line += [f"{every / work * 1e12:,.0f}", f"{one / every:.2f}", f"{peak_bytes(call) / 1e6:.1f}"]
        yield line


if __name__ == "__main__":
    print(machine(), end="\n\n")
    for name in sys.argv[1:] or ["GaussianNB", "MultinomialNB", "CategoricalNB"]:
        head = [f"{name}: rows", "Features", "Classes", "Form"]
        for job in "Fit, ps a value", "Predict, ps a term":
            head += [job, "Threads' gain", "Peak MB"]
        print(markdown(head, sweep(getattr(nbfast, name))), flush=True)
