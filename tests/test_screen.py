"""Labels that are decided in float32 are those of float64."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from twins import sample

from nbfast import BernoulliNB, ComplementNB, GaussianNB, MultinomialNB

pytestmark = pytest.mark.usefixtures("isa")


def exact_labels(model, X):
    return model.classes_[model.predict_log_proba(X).argmax(axis=1)]


def assert_exact_labels(model, X):
    expected = exact_labels(model, X)
    assert_array_equal(model.predict(X), expected)
    assert_array_equal(model.predict(np.asfortranarray(X)), expected)
    assert_array_equal([model.predict_one(row) for row in X], expected)


def near_boundaries(model, X):
    """Rows on both sides of the boundaries between classes, from 1e-1 to 1e-13 of the way across."""
    labels = exact_labels(model, X)
    differ = np.flatnonzero(labels[:-1] != labels[1:])[:24]
    inside, outside, steps = X[differ], X[differ + 1], []
    for _ in range(44):
        middle = (inside + outside) / 2
        stays = (exact_labels(model, middle) == labels[differ])[:, None]
        inside, outside = np.where(stays, middle, inside), np.where(stays, outside, middle)
        steps.append(middle)
    return np.concatenate(steps)


def among_clear_rows(close, X):
    """A panel with many close rows ends the screening, so give each only a few."""
    rows = X[np.arange(8 * len(close)) % len(X)]
    rows[::8] = close
    return rows


@pytest.mark.parametrize("features", [1, 2, 17, 301])
@pytest.mark.parametrize("offset, unit", [(0, 1), (300, 1), (2e4, 1), (1e9, 1), (0, 1e-17), (0, 1e17), (0, 1e-44)])
def test_gaussian_rows_near_a_boundary(features, offset, unit):
    X, y = sample(200, features, 5)
    X = (X + np.random.default_rng(0).normal(size=X.shape) + offset) * unit
    model = GaussianNB().fit(X, y)
    assert_exact_labels(model, among_clear_rows(near_boundaries(model, X), X))


@pytest.mark.parametrize("kind", [MultinomialNB, ComplementNB])
@pytest.mark.parametrize("features", [3, 16, 301])
@pytest.mark.parametrize("unit", [1, 1e4, 1e28, 1e39])
def test_counts_near_a_boundary(kind, features, unit):
    X, y = sample(200, features, 11)
    model = kind().fit(X, y)
    assert_exact_labels(model, among_clear_rows(near_boundaries(model, X * float(unit)), X * float(unit)))


@pytest.mark.parametrize("kind", [GaussianNB, MultinomialNB, BernoulliNB])
def test_equal_classes_give_the_first(kind):
    X, y = sample(90, 9, 3)
    model = kind().fit(np.vstack([X, X]), np.concatenate([y, y + 3]))
    assert set(model.predict(X)) == {0, 1, 2}
    assert_exact_labels(model, X)


def test_values_are_checked_and_binarized_before_they_are_rounded():
    X = np.tile([[0.1 + 1e-12, 0.1], [0.1, 0.1 + 1e-12]], (20, 1))
    assert_array_equal(BernoulliNB(binarize=0.1).fit(np.eye(2), [0, 1]).predict(X), [0, 1] * 20)
    X[35, 0] = -1e-60
    for rows in X, X[35:36]:
        with pytest.raises(ValueError, match="Negative values"):
            MultinomialNB().fit(np.eye(2), [0, 1]).predict(rows)


@pytest.mark.parametrize("kind", [GaussianNB, MultinomialNB, BernoulliNB])
@pytest.mark.parametrize("classes", [1, 3])
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_value_that_is_no_number_is_refused(kind, classes, bad):
    X, y = sample(70, 5, classes)
    model, X = kind().fit(X, y), X.astype(float)
    X[40, 4] = bad
    for rows, row in (X, 40), (np.asfortranarray(X), 40), (X[39:42], 1):
        with pytest.raises(ValueError, match=f"row {row}, column 4"):
            model.predict(rows)
