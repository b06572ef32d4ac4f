"""Looks for cliffs: every estimator, on every container that it takes, at several sizes and with default settings.

python benchmarks/interfaces.py [ESTIMATOR ...]

Each cell has nbfast's time. In brackets is the ratio to scikit-learn on the same rows, or for a call that
scikit-learn lacks, the multiple of nbfast's own `predict_proba`.
"""

import io
import sys
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import scipy.sparse as sp
from common import best_seconds, duration, machine, made_up_table, made_up_texts, markdown, times
from peers import sklearn_model
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import ComplementNB
from sklearn.pipeline import make_pipeline

import nbfast

SIZES = 1, 10, 100, 2000, 50_000
FRAMES = {"pandas": lambda frame: frame, "polars": pl.from_pandas, "Arrow": pa.Table.from_pandas}
MATRIX_FORMS = {
    "array": lambda frame: frame.to_numpy(float),
    "lists": lambda frame: frame.to_numpy().tolist(),
    "sparse": lambda frame: sp.csr_array(frame.to_numpy(float)),
    **FRAMES,
}
TABLE_FORMS = {"dicts": lambda frame: frame.to_dict("records"), "objects": pd.DataFrame.to_numpy, **FRAMES}
TEXT_FORMS = {"list": list, "array": pd.Series.to_numpy, "pandas": lambda texts: texts, "polars": pl.from_pandas}


def case(name):
    """Returns the rows, their labels, their containers, and scikit-learn's nearest model."""
    rng = np.random.default_rng(0)
    if name == "TextNB":
        texts, y = made_up_texts(SIZES[-1], length=15, classes=4)
        return pd.Series(texts), y, TEXT_FORMS, make_pipeline(CountVectorizer(ngram_range=(1, 2)), ComplementNB())
    if name in ("MixedNB", "AutoNB"):
        return *made_up_table(SIZES[-1]), TABLE_FORMS, sklearn_model("MixedNB")
    y = rng.integers(4, size=SIZES[-1])
    numbers = rng.poisson(rng.uniform(0.2, 2, (4, 24))[y]).clip(0, 4)
    file = pd.DataFrame(numbers).add_prefix("x").to_csv(index=False)
    return pd.read_csv(io.StringIO(file)), y, MATRIX_FORMS, sklearn_model(name)


def lines(name):
    X, y, forms, peer = case(name)
    kind = getattr(nbfast, name)
    peer_seconds = {("predict", size): best_seconds([partial(peer.fit(X, y).predict, X[:size])])[0] for size in SIZES}
    peer_seconds |= {("fit", size): best_seconds([partial(peer.fit, X[:size], y[:size])])[0] for size in SIZES[2:]}
    for form, convert in forms.items():
        model, learner = kind().fit(convert(X), y), kind().fit(convert(X), y)
        batches = {size: convert(X[:size]) for size in SIZES}
        jobs = {
            "predict": model.predict,
            "fit": lambda rows, size: kind().fit(rows, y[:size]).predict(batches[1]),  # noqa: B023
            "partial_fit": lambda rows, size: learner.partial_fit(rows, y[:size]).predict(batches[1]),  # noqa: B023
            "Decision": nbfast.Decision(model, thresholds={y[0]: 0.9}).predict,
            "predict_top": partial(model.predict_top, k=2),
            "explain_many": lambda rows: model.explain_many(rows).top(3),  # noqa: B023
        }
        for job, call in jobs.items():
            if job == "partial_fit" and name == "AutoNB":
                continue
            cells = []
            for size, rows in batches.items():
                if job == "fit" and size < SIZES[2]:
                    cells.append("")
                    continue
                arguments = (rows, size) if job.endswith("fit") else (rows,)
                ours, plain = best_seconds([partial(call, *arguments), partial(model.predict_proba, rows)], 2, 0.01)
                ratio = times(peer_seconds[job, size] / ours) if (job, size) in peer_seconds else f"{ours / plain:.1f}"
                cells.append(f"{duration(ours)} ({ratio})")
            yield [form, job, *cells]


if __name__ == "__main__":
    print(machine(), end="\n\n")
    everything = [name for name in nbfast.__all__ if name.endswith("NB")]
    for name in sys.argv[1:] or everything:
        print(markdown([name, "Call", *(f"{size:,} rows" for size in SIZES)], lines(name)), flush=True)
