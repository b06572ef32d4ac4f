"""Each kernel against its NumPy twin, on every instruction set."""

import math

import numpy as np
import pytest
import twins
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from twins import FIVE, FORMS, sample

import nbfast

pytestmark = pytest.mark.usefixtures("isa")


def assert_equals_twin(model, given_as, expected):
    proba = twins.softmax(expected)
    assert_allclose(model.predict_joint_log_proba(given_as), expected, rtol=1e-9, atol=1e-9)
    assert_allclose(model.predict_proba(given_as), proba, atol=1e-9)
    assert_allclose(np.exp(model.predict_log_proba(given_as)), proba, atol=1e-9)
    assert_allclose(proba[np.arange(len(proba)), model.predict(given_as)], proba.max(axis=1), atol=1e-9)


@pytest.mark.parametrize("kind", FIVE)
def test_every_form_of_input(kind):
    X, y = sample(75, 19, 3)
    expected = twins.joint(kind, X, y, X)
    for name, form in FORMS.items():
        if (kind, name) != (nbfast.GaussianNB, "f4"):  # answers in float32
            assert_equals_twin(kind().fit(form(X), y), form(X), expected)
        assert_equals_twin(kind().fit(form(X), y), X, expected)
        assert_equals_twin(kind().fit(X, y), form(X[:3]), expected[:3])


@pytest.mark.parametrize("kind", FIVE)
@given(
    classes=st.integers(2, 37),
    features=st.sampled_from([1, 2, 3, 7, 8, 9, 16, 17, 31, 33, 127, 129, 270]),
    extra_rows=st.integers(0, 70),
    form=st.sampled_from(["f8", "i8", "column-major", "column-major i2", "reversed", "csr"]),
    weighted=st.booleans(),
)
def test_any_shape(kind, classes, features, extra_rows, form, weighted):
    X, y = sample(6 * classes + extra_rows, features, classes)
    weights = np.random.default_rng(1).uniform(0.1, 3, len(y)) if weighted else None
    queries = X[: extra_rows + 1]
    model = kind().fit(FORMS[form](X), y, weights)
    assert_equals_twin(model, FORMS[form](queries), twins.joint(kind, X, y, queries, weights))


@pytest.mark.parametrize("kind", FIVE)
@pytest.mark.parametrize("shape", [(40_000, 29, 3), (70, 2500, 2), (8400, 2, 4200)])
def test_many_bands_wide_rows_and_many_classes(kind, shape):
    X, y = sample(*shape)
    X = X + (np.arange(len(y))[:, None] % 7 == 0)
    queries = X[:40] if shape[2] < 100 else X[:1].repeat(33, axis=0)
    if kind is nbfast.CategoricalNB and shape[2] > 100:
        queries = queries[:1]
    expected = twins.joint(kind, X, y, queries)
    for form in "i8", "column-major", "csr":
        scores = kind().fit(FORMS[form](X), y).predict_joint_log_proba(FORMS[form](queries))
        assert_allclose(scores, expected, rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize("kind", [nbfast.MultinomialNB, nbfast.BernoulliNB, nbfast.CategoricalNB])
@pytest.mark.parametrize("form", ["f8", "csr", "scrambled csr"])
def test_probabilities_of_zero(kind, form):
    X, y = sample(24, 6, 4)
    X[y == 1, 0], X[y == 2, 1], X[0] = 0, 3, 5
    queries = np.vstack([X, sample(60, 6, 4, seed=1)[0]])
    expected = twins.joint(kind, X, y, queries, alpha=0)
    assert np.isneginf(expected).any()
    model = kind(alpha=0).fit(FORMS[form](X), y)
    assert_allclose(model.predict_joint_log_proba(FORMS[form](queries)), expected, atol=1e-9)
    expected[np.isneginf(expected).all(axis=1)] = 0  # the prior
    assert_allclose(model.predict_proba(FORMS[form](queries)), twins.softmax(expected), atol=1e-9)


@pytest.mark.parametrize("kind", FIVE)
@pytest.mark.parametrize("form", ["f8", "column-major", "csr"])
def test_a_row_scores_the_same_alone_and_in_a_batch(kind, form):
    X, y = sample(70, 150, 11)
    model = kind().fit(X, y)
    for method in model.predict, model.predict_proba, model.predict_log_proba, model.predict_joint_log_proba:
        assert_array_equal(np.concatenate([method(FORMS[form](row[None])) for row in X]), method(FORMS[form](X)))


@pytest.mark.parametrize("size", [1, 15, 16, 17])
@pytest.mark.parametrize("classes", [2, 4, 7])
def test_few_and_many_codes_with_unknown_ones(size, classes):
    rng = np.random.default_rng(0)
    X, y = rng.integers(size, size=(300, 140)), np.arange(300) % classes
    model, queries = nbfast.CategoricalNB().fit(X, y), X[:70].copy()
    assert_equals_twin(model, queries, twins.joint(nbfast.CategoricalNB, X, y, queries))
    queries[40:44, 133] = size, size + 16, 2**40, 31
    with pytest.raises(ValueError, match="row 40, column 133"):
        model.predict(queries)
    scores = model.set_params(handle_unknown="ignore").predict_joint_log_proba
    assert_array_equal(scores(queries), np.concatenate([scores(row[None]) for row in queries]))


@pytest.mark.parametrize("met", [5, 14, 15, 16, 40])
def test_codes_that_had_no_weight_are_skipped_and_the_next_is_refused(met):
    X, y = sample(70, 20, 3)
    X = X.astype(int) % 3
    X[50, 17] = met
    model = nbfast.CategoricalNB().fit(X, y, np.arange(70) != 50)
    others = nbfast.CategoricalNB().fit(np.delete(X, 17, axis=1), y, np.arange(70) != 50)
    assert_allclose(model.predict_proba(X)[50], others.predict_proba(np.delete(X, 17, axis=1))[50])
    X[60, 17] = met + 1
    for method in model.predict, model.predict_proba, model.predict_joint_log_proba:
        with pytest.raises(ValueError, match="row 60, column 17"):
            method(X)


@pytest.mark.parametrize("kind", [nbfast.GaussianNB, nbfast.MultinomialNB, nbfast.BernoulliNB])
@pytest.mark.parametrize("order", "CF")
def test_int64_of_any_size_reads_as_its_nearest_float(kind, order):
    rng = np.random.default_rng(0)
    X, y = rng.integers(-(2**63), 2**63, (70, 37)) >> rng.integers(64, size=37), np.arange(70) % 3
    X[:6, 0] = -(2**63), 2**63 - 1, 2**53 + 1, 2**53 + 3, -(2**52) + 1, 2**32 - 1
    X = np.array(np.maximum(X, ~X) if kind is nbfast.MultinomialNB else X, order=order)
    model, expected = kind().fit(X, y), kind().fit(X.astype(float), y)
    for method in "predict", "predict_joint_log_proba":
        for rows in X, X[:9], X[:1]:
            assert_array_equal(getattr(model, method)(rows), getattr(expected, method)(rows.astype(float)))


@pytest.mark.parametrize("kind", [nbfast.MultinomialNB, nbfast.CategoricalNB])
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("bad", [-1, -(2**63)])
def test_a_negative_int64_is_named(kind, order, bad):
    X, y = np.ones((10_000, 37), np.int64, order), np.arange(10_000) % 2
    model = kind().fit(X, y)
    X[9000, 35] = bad
    for call in model.predict, model.predict_proba, lambda X: kind().fit(X, y):
        with pytest.raises(ValueError, match=r"Negative.*row 9000, column 35"):
            call(X)


def test_softmax_is_accurate_over_its_whole_range():
    model = nbfast.MultinomialNB().fit([[1], [1]], [0, 1])
    model.feature_log_prob_, model.class_log_prior_ = [[0], [-1]], [0, 0]
    gaps = np.linspace(0, 707, 20_001)
    assert_allclose(model.predict_proba(gaps[:, None])[:, 1], np.exp(-gaps) / (1 + np.exp(-gaps)), rtol=2e-15)
    assert_array_equal(model.predict_proba([[709], [1e300]]), [[1, 0], [1, 0]])


@pytest.mark.parametrize("features", [12, 21, 70])
@pytest.mark.parametrize("form", ["f8", "i8", "column-major i2"])
def test_small_codes_are_counted_exactly(features, form):
    rng = np.random.default_rng(0)
    y = np.minimum(rng.integers(9, size=70_000), 2)
    X = rng.integers(np.arange(features) % 16 + 1, size=(len(y), features))
    X[:, 1:5] = 0, 7, 8, 15  # a counter of a constant column is the first to fill up
    counts = nbfast.CategoricalNB().fit(FORMS[form](X), y).category_count_
    for column, found in zip(X.T, counts, strict=True):
        assert_array_equal(found, [np.bincount(column[y == c], minlength=column.max() + 1) for c in range(3)])


@pytest.mark.parametrize(("bad", "words"), [(-1, "Negative"), (2.5, "fraction"), (np.nan, "NaN")])
def test_a_bad_value_among_small_codes_is_named(bad, words):
    X = np.zeros((20_000, 13))
    X[15_000, 8] = bad
    with pytest.raises(ValueError, match=f"{words}.*row 15000, column 8"):
        nbfast.CategoricalNB().fit(X, np.arange(len(X)) % 2)


@pytest.mark.parametrize("weighted", [False, True])
def test_narrow_rows_that_take_turns_give_the_same_moments_from_any_container(weighted):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(600_001, 15)) + 1e6, rng.integers(2, size=600_001)
    X[:, 0], y[77] = 0.1, 2
    weights = rng.integers(3, size=len(y)) + (y == 2) if weighted else None
    model, converted = (nbfast.GaussianNB(var_smoothing=0).fit(form, y, weights) for form in (X, X.astype(">f8")))
    assert_array_equal([model.theta_, model.var_], [converted.theta_, converted.var_])
    assert_array_equal([model.theta_[:, 0], model.var_[:, 0]], [[0.1] * 3, [0] * 3])
    for c in range(3):
        own, shares = X[y == c, 1:] - 1e6, None if weights is None else weights[y == c]
        means = np.average(own, 0, shares)
        assert_allclose(model.theta_[c, 1:] - 1e6, means, atol=1e-9)
        assert_allclose(model.var_[c, 1:], np.average((own - means) ** 2, 0, shares), rtol=1e-11, atol=1e-25)


@pytest.mark.parametrize("exponents", [(-300, 300), (-300, -250), (250, 300), (-1, 1)])
def test_gaussian_heights_add_up_over_any_range_of_variances(exponents):
    model = nbfast.GaussianNB().fit(np.zeros((2, 5000)), [0, 1])
    model.var_ = variances = 10 ** np.random.default_rng(0).uniform(*exponents, (2, 5000))
    expected = [math.log(0.5) - math.fsum(np.log(2 * np.pi * row)) / 2 for row in variances]
    for form in "f8", "csr":
        assert_allclose(model.predict_joint_log_proba(FORMS[form](np.zeros((1, 5000))))[0], expected, rtol=1e-13)


@pytest.mark.parametrize("features", [2, 13])
@pytest.mark.parametrize("late_code", [3, 15, 16, 40])
def test_a_code_that_first_appears_late(late_code, features):
    X, y = np.arange(20_000)[:, None].repeat(features, axis=1) % 3, np.arange(20_000) % 2
    X[-1, 1] = late_code
    model = nbfast.CategoricalNB().fit(X, y)
    assert model.n_categories_.tolist() == [3, late_code + 1] + [3] * (features - 2)
    assert_array_equal(model.category_count_[1], [np.bincount(X[y == c, 1], minlength=late_code + 1) for c in (0, 1)])


@pytest.mark.parametrize("dtype", ["?", "i1", "u2", "i8", "f4", "f8", "U1", "U3", "U11", "S5", "M8[D]"])
def test_labels_of_any_dtype(dtype):
    codes = np.random.default_rng(0).integers(2 if dtype == "?" else 9, size=140_000)
    y = codes.astype(dtype)[::-1]
    model = nbfast.CategoricalNB().fit(codes[::-1, None], y)
    assert_array_equal(model.classes_, np.unique(y), strict=True)
    assert_array_equal(model.predict(codes[::-1, None]), y, strict=True)


@pytest.mark.parametrize("labels", [range(64), range(65), [0, 2], [1, 0, -64], [0, 1, 2**32], [5]])
def test_small_integer_labels_that_differ_by_chunk(labels):
    y = np.concatenate([np.zeros(70_000, int), np.tile(labels, 70_000 // len(labels))])
    model = nbfast.MultinomialNB().fit(np.ones((len(y), 1)), y)
    assert_array_equal([model.classes_, model.class_count_], np.unique(y, return_counts=True))
