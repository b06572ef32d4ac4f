"""Slow, obvious NumPy versions of the kernels, and the awkward arrays to try them on."""

import numpy as np
import pandas as pd
import scipy.sparse as sp
from scipy import stats

import nbfast

FIVE = [nbfast.GaussianNB, nbfast.MultinomialNB, nbfast.ComplementNB, nbfast.BernoulliNB, nbfast.CategoricalNB]


def joint(kind, X, y, queries, weights=None, alpha=1.0):
    """log P(class) + log P(query | class), for the labels 0, 1, 2, ..."""
    X, queries = np.asarray(X, float), np.asarray(queries, float)
    weights = np.ones(len(X)) if weights is None else weights
    scores = []
    for label in range(max(y) + 1):
        own, rest = weights * (y == label), weights * (y != label)
        with np.errstate(divide="ignore", invalid="ignore"):
            prior = np.log(own.sum() / weights.sum())
            if kind is nbfast.GaussianNB:
                mean, variance = moments(X, own)
                variance += 1e-9 * moments(X, weights)[1].max()
                terms = -((queries - mean) ** 2 / variance + np.log(2 * np.pi * variance)) / 2
            elif kind is nbfast.MultinomialNB:
                terms = np.where(queries > 0, queries * np.log(normalized(own @ X + alpha)), 0)
            elif kind is nbfast.ComplementNB:
                prior, terms = 0, -queries * np.log(normalized(rest @ X + alpha))
            elif kind is nbfast.BernoulliNB:
                terms = np.log((np.where(queries > 0, own @ (X > 0), own @ (X <= 0)) + alpha) / (own.sum() + 2 * alpha))
            else:
                sizes = X[weights > 0].max(axis=0) + 1
                counts = np.array([own @ (query == X) for query in queries])
                terms = np.log((counts + alpha) / (own.sum() + alpha * sizes))
        scores.append(prior + terms.sum(axis=1))
    return np.transpose(scores)


def moments(X, weights):
    mean = np.average(X, axis=0, weights=weights)
    return mean, np.average((X - mean) ** 2, axis=0, weights=weights)


def normalized(counts):
    return counts / counts.sum(axis=-1, keepdims=True)


def softmax(scores):
    return normalized(np.exp(scores - scores.max(axis=1, keepdims=True)))


def sample(rows, features, classes, seed=0):
    """Small whole numbers, which every model and dtype takes, with every class present."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(rows) % classes)
    return rng.binomial(5, rng.uniform(0.15, 0.5, (classes, features))[y]), y


def unaligned(X):
    out = np.empty(X.size * 8 + 1, np.uint8)[1:].view(float).reshape(X.shape)
    out[:] = X
    return out


def read_only(X):
    X = np.array(X, float)
    X.flags.writeable = False
    return X


def scrambled(X, index_type=np.int32):
    """CSR whose rows are shuffled, with each value split over two entries and some stored zeros."""
    rng, data, indices, indptr = np.random.default_rng(0), [], [], [0]
    for row in np.asarray(X, float):
        columns = np.flatnonzero((row != 0) | (rng.random(len(row)) < 0.2))
        order = rng.permutation(2 * len(columns))
        data.extend(np.concatenate([row[columns] + 1, -np.ones(len(columns))])[order])
        indices.extend(np.tile(columns, 2)[order])
        indptr.append(len(data))
    matrix = sp.csr_array((np.array(data), indices, indptr), shape=X.shape)
    matrix.indices, matrix.indptr = matrix.indices.astype(index_type), matrix.indptr.astype(index_type)
    return matrix


DTYPES = "f8 f4 f2 g i8 i4 i2 i1 u8 u4 u2 u1 >f8 >i4 O".split()  # noqa: SIM905
FORMS = {
    **{dtype: lambda X, dtype=dtype: X.astype(dtype) for dtype in DTYPES},
    "column-major": lambda X: np.asfortranarray(X, float),
    "column-major i2": lambda X: np.asfortranarray(X, "i2"),
    "every other column": lambda X: np.repeat(X, 2, axis=1).astype(float)[:, ::2],
    "every other row": lambda X: np.asfortranarray(np.repeat(X, 2, axis=0), float)[::2],
    "reversed": lambda X: X[::-1, ::-1].astype(float)[::-1, ::-1],
    "columns reversed": lambda X: np.asfortranarray(X[:, ::-1], float)[:, ::-1],
    "unaligned": unaligned,
    "read-only": read_only,
    "lists": np.ndarray.tolist,
    "csr": sp.csr_matrix,
    "csr u1": lambda X: sp.csr_array(X.astype("u1")),
    "scrambled csr": scrambled,
    "scrambled csr, 64-bit": lambda X: scrambled(X, np.int64),
    **{name: lambda X, name=name: sp.csr_array(X).asformat(name) for name in ("csc", "coo", "lil", "bsr")},
}


def people(rows=600, seed=0):
    """A table with every kind of column and some gaps, and its labels."""
    rng = np.random.default_rng(seed)
    y = rng.integers(3, size=rows)
    frame = pd.DataFrame(
        {
            "age": rng.integers(20, 50, rows) + 6 * y,
            "job": np.array(["clerk", "smith", "nurse", "pilot"])[rng.binomial(3, 0.3 + 0.2 * y)],
            "height": rng.normal(170 + 3 * y, 5 + y),
            "visits": rng.poisson(1 + y),
            "member": rng.random(rows) < 0.3 + 0.2 * y,
            "doors": np.array(["2", "4", "more"])[rng.binomial(2, 0.6 - 0.2 * y)],
        }
    )
    for name in "job", "height":
        frame[name] = frame[name].mask(rng.random(rows) < 0.1)
    return frame, np.array(["low", "mid", "top"])[y]


def table_joint(frame, y, kinds):
    """The textbook's formulas, a column at a time, with MixedNB's default smoothing."""
    scores = []
    for label in np.unique(y):
        score = np.full(len(frame), np.log(np.mean(y == label)))
        for name, kind in kinds.items():
            column, own = frame[name], frame[name][y == label].dropna()
            if kind == "gaussian":
                terms = stats.norm.logpdf(column, own.mean(), np.sqrt(own.var(ddof=0) + 1e-9 * column.var(ddof=0)))
            elif kind == "poisson":
                terms = stats.poisson.logpmf(column, (own.sum() + column.mean()) / (len(own) + 1))
            else:
                terms = np.log(np.array([(own == value).sum() + 1 for value in column]) / (len(own) + column.nunique()))
            score += np.where(column.isna(), 0, terms)
        scores.append(score)
    return np.transpose(scores)


def messages(count, seed=0):
    """Texts from a long-tailed vocabulary, in which each class favours some words, and their labels."""
    rng, y = np.random.default_rng(seed), np.arange(count) % 3
    words = (rng.zipf(1.3, rng.integers(1, 25)) for _ in y)
    shifted = (
        np.where(rng.random(len(ranks)) < 0.3, 3 * ranks + label, ranks) for ranks, label in zip(words, y, strict=True)
    )
    return [" ".join(f"w{rank % 2000}" for rank in ranks) for ranks in shifted], y
