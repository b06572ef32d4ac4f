"""Bad input says what and where, and leaves the model as it was."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse as sp
from numpy.testing import assert_array_equal
from twins import FIVE, FORMS, sample

import nbfast
from nbfast import BernoulliNB, CategoricalNB, ComplementNB, GaussianNB, MultinomialNB

X, Y = sample(100, 11, 3)


def refuses(model, message, *calls, error=ValueError):
    model.fit(X.clip(0, 1) if getattr(model, "binarize", 0) is None else X, Y)
    before = model.predict_proba(X.clip(0, 1))
    for call in calls:
        with pytest.raises(error, match=message):
            call(model)
        assert_array_equal(model.predict_proba(X.clip(0, 1)), before)


def fitting(X, y=Y, **options):
    return lambda model: model.fit(X, y, **options), lambda model: model.partial_fit(X, y, **options)


def using(X):
    return *fitting(X), lambda model: model.predict(X), lambda model: model.predict_joint_log_proba(X)


BAD_VALUES = [
    *((kind(), value, words) for kind in FIVE for value, words in [(np.nan, "NaN"), (-np.inf, "infinity")]),
    *((kind(), -2, "Negative values.*-2") for kind in (MultinomialNB, ComplementNB, CategoricalNB)),
    (CategoricalNB(), 0.5, "fraction 0.5"),
    (CategoricalNB(handle_unknown="ignore"), np.inf, "infinity"),
    (BernoulliNB(binarize=None), 2, "only 0 and 1"),
]


@pytest.mark.parametrize("model, value, words", BAD_VALUES)
@pytest.mark.parametrize("row, column", [(0, 0), (41, 8), (99, 10)])
def test_a_bad_value_is_found_wherever_it_is(isa, model, value, words, row, column):
    bad = X.clip(0, 1).astype(float)
    bad[row, column] = value
    for form in "f8", "f4", "f2", "column-major", "lists", "csc", "scrambled csr":
        refuses(model, f"{words}.* row {row}, column {column}", *using(FORMS[form](bad)))
    for one in bad[row], bad[row].tolist(), sp.csr_matrix(bad[row]):
        refuses(model, f"{words}.* column {column}", lambda model, one=one: model.predict_one(one))


@pytest.mark.parametrize("kind", FIVE)
def test_a_bad_value_in_a_row_without_weight(kind):
    bad = np.vstack([X[:-1], [np.nan] * 11])
    refuses(kind(), "NaN at row 99", *fitting(bad, sample_weight=[1] * 99 + [0]))


@pytest.mark.parametrize("kind", FIVE)
def test_the_first_fault_is_named_on_any_number_of_threads(kind):
    big, y = sample(60_000, 20, 3)
    model, big = kind().fit(big, y), big.astype(float)
    big[[31_000, 31_001, 59_000], 3] = np.nan
    for threads in 1, 3, 64:
        nbfast.set_num_threads(threads)
        for call in lambda: model.fit(big, y), lambda: model.predict(big):
            with pytest.raises(ValueError, match="row 31000, column 3"):
                call()


@pytest.mark.parametrize("kind", FIVE)
def test_shapes(kind):
    refuses(kind(), "X has 10 features, but .* 11", *using(X[:, 1:])[1:], lambda model: model.predict_one([0] * 10))
    refuses(kind(), "Reshape your data", *using(X[0]), *using(X[None]), *using(None), *using("text"))
    refuses(kind(), "0 sample", *using(X[:0]), *using(sp.csr_array((0, 11))))
    refuses(kind(), "one length", *using([[1, 2], [3]]))
    refuses(kind(), "Expected one row", lambda model: model.predict_one(X), lambda model: model.predict_one(3))
    refuses(kind(), "0 feature", lambda model: model.predict_one([]), lambda model: model.predict([[]]))
    refuses(kind(), "100 rows and 99 labels", *fitting(X, Y[1:]), lambda model: model.score(X, Y[1:]))


def test_cells_that_are_no_numbers():
    rows = X.tolist()
    for cell, words in [
        ("many", "Column 2 holds 'many' in row 7"),
        (None, "NaN at row 7, column 2"),
        (pd.NA, "NaN at row 7, column 2"),
        (10**400, "infinity at row 7, column 2"),
    ]:
        rows[7][2] = cell
        refuses(GaussianNB(), words, *using(rows))
    refuses(GaussianNB(), "Complex", *using(X + 1j), *using(sp.csr_array(X + 1j)))
    refuses(GaussianNB(), "datetime64", *using(X.astype("M8[D]")))
    refuses(GaussianNB(), "masked", *using(np.ma.masked_equal(X, 2)))


@pytest.mark.parametrize("library", [pd, pl])
def test_faults_in_a_frame_name_the_column(library):
    for column, words in [
        ([1, None], "NaN at row 1, column 'b'"),
        (["1", "x"], "Column 'b' holds 'x' in row 1"),
        (np.array([1, 2], "M8[ms]"), "Column 'b'"),
    ]:
        with pytest.raises(ValueError, match=words):
            GaussianNB().fit(library.DataFrame({"a": [True, False], "b": column}), [0, 1])


@pytest.mark.parametrize("kind", FIVE)
@pytest.mark.parametrize("layout", ["csr", "csc", "bsr"])
@pytest.mark.parametrize("part, value", [("indices", 1000), ("indices", -1), ("indptr", 10**6), ("indptr", -5)])
def test_damaged_sparse_matrices(isa, kind, layout, part, value):
    bad = sp.csr_array(X).asformat(layout)
    getattr(bad, part)[5] = value
    refuses(kind(), "sparse matrix X", *using(bad))


def test_sparse_parts_that_do_not_fit():
    for change in [
        lambda bad: setattr(bad, "data", bad.data[:-1]),
        lambda bad: setattr(bad, "indptr", bad.indptr[:-1]),
        lambda bad: setattr(bad, "indices", bad.indices + 0.5),
        lambda bad: setattr(bad, "indices", bad.indices.astype(np.int64) + 2**32),
    ]:
        bad, row = sp.csr_array(X), sp.csr_array(X[:1])
        change(bad), change(row)
        refuses(MultinomialNB(), "sparse matrix X", *using(bad), lambda model, row=row: model.predict(row))
    bad = sp.coo_array(X)
    bad.coords[0][0] = 10**6
    refuses(MultinomialNB(), "out of range", *using(bad))


@pytest.mark.parametrize(
    "label, words",
    [(np.nan, "NaN"), (None, "NaN"), (pd.NA, "NaN"), (0.5, "continuous"), (np.inf, "continuous"), ("1", "all strings"),
     (2**70, "64 bits")],
)  # fmt: skip
def test_bad_labels(label, words):
    y = Y.tolist()
    y[60] = label
    refuses(GaussianNB(), f"{words}.*row 60", *fitting(X, y), *fitting(X, pd.Series(y, dtype=object)))


def test_a_missing_string_label_is_no_class():
    y = ["a", "b"] * 49 + ["a", np.nan]
    for form in y, pd.Series(y), pd.Series(y, dtype="category"), pl.Series([*y[:-1], None]):
        refuses(GaussianNB(), "NaN.*row 99", *fitting(X, form))


@pytest.mark.parametrize("kind", FIVE)
def test_undeclared_labels(kind):
    refuses(kind(), r"\[3\] in y do not exist.*row", fitting(X, Y + 1)[1])
    refuses(kind(), "do not exist", fitting(X, Y.astype(str))[1])
    refuses(kind(), "not the same", fitting(X, classes=[0, 1])[1])
    for fitted_on, scored_on in (int, str), (str, bytes), (bytes, str), (int, "M8[D]"):
        with pytest.raises(ValueError, match="predicts labels such as"):
            kind().fit(X, Y.astype(fitted_on)).score(X, Y.astype(scored_on))


@pytest.mark.parametrize("kind", FIVE)
def test_bad_weights(kind):
    for weight in -1, np.nan, np.inf:
        refuses(kind(), "sample_weight.*row 99", *fitting(X, sample_weight=[1] * 99 + [weight]))
    refuses(kind(), "sample_weight", *fitting(X, sample_weight=[1]), *fitting(X, sample_weight="heavy"))
    refuses(kind(), "overflow", *fitting(X, sample_weight=1e308))
    refuses(kind(), "weight is zero", fitting(X, sample_weight=0)[0])


def test_values_beyond_float64():
    refuses(GaussianNB(), "overflow", *fitting(X * 1e200))
    refuses(GaussianNB(), "underflow", fitting(X * 1e-200)[0])
    for kind in MultinomialNB, ComplementNB:
        refuses(kind(), "overflow", *fitting(X * 1e307))


@pytest.mark.parametrize(
    "kind, name, values",
    [
        (GaussianNB, "var_smoothing", [-1, np.nan, np.inf, "1", None, 10**400]),
        (GaussianNB, "priors", [[0.5, 0.5], [1, 1, 1], [2, -1, 0], [np.nan, 0, 1], "abc", 1]),
        (MultinomialNB, "alpha", [-1, np.nan, np.inf, "1", None, [1, 2], [-1] * 11, [[1] * 11], {}]),
        (MultinomialNB, "class_prior", [[0, 0, 0], [1, 1], [-1, 1, 1], [np.inf, 1, 1]]),
        (MultinomialNB, "fit_prior", [None, "yes"]),
        (MultinomialNB, "force_alpha", [None]),
        (ComplementNB, "norm", ["l2"]),
        (BernoulliNB, "binarize", [-1, np.nan, "0"]),
        (CategoricalNB, "alpha", [[1] * 11]),
        (CategoricalNB, "min_categories", [0, 2.5, [2, 3], "many", 10**12, 10**30]),
        (CategoricalNB, "handle_unknown", ["skip", None]),
    ],
)
def test_bad_parameters(kind, name, values):
    for value in values:
        for model in kind(**{name: value}), kind().fit(X, Y).set_params(**{name: value}):
            with pytest.raises(ValueError, match=name):
                model.partial_fit(X, Y, classes=[0, 1, 2])


@pytest.mark.parametrize("code", [10**8, 2**31, 2**62, 1e300])
def test_a_code_too_large_for_memory(code):
    bad = X.astype(type(code))
    bad[3, 4] = code
    refuses(CategoricalNB(), "Column 4 has the code.*100,000,000", *fitting(bad), *fitting(sp.csr_array(bad)))


def test_a_sparse_matrix_too_wide_for_memory():
    with pytest.raises(ValueError, match="limit"):
        MultinomialNB().fit(sp.csr_array((2, 2**40)), [0, 1])


@pytest.mark.parametrize("form", ["i8", "csr"])
def test_unknown_codes(isa, form):
    queries = X.copy()
    queries[50, 4] = 2**40
    model = CategoricalNB()
    refuses(model, "code 1099511627776 at row 50, column 4.*handle_unknown", using(FORMS[form](queries))[2])
    without = CategoricalNB().fit(np.delete(X, 4, axis=1), Y).predict_proba([np.delete(X[50], 4)])
    model.set_params(handle_unknown="ignore")
    np.testing.assert_allclose(model.predict_proba(FORMS[form](queries))[50], without[0])


@pytest.mark.parametrize("at, value", [(0, -(10**9)), (1, 10**9)])
def test_a_damaged_sparse_vector(at, value):
    row = sp.csr_array(np.ones(11))
    row.indptr[at] = value
    refuses(MultinomialNB(), "damaged", lambda model: model.predict_one(row))


def test_labels_that_would_merge_as_floats():
    with pytest.raises(ValueError, match="64-bit"):
        GaussianNB().fit(X[:3], [1, 2**63 + 1, 2**63 + 2])
