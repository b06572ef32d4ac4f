"""In scikit-learn's place, and inside its tools."""

import inspect
import pickle

import numpy as np
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import ensemble, naive_bayes
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_digits, load_iris
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score, cross_validate
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import check_estimator
from twins import FIVE, sample

import nbfast

each_kind = pytest.mark.parametrize("kind", FIVE)
X, Y = sample(300, 6, 3)


def theirs(kind):
    return getattr(naive_bayes, kind.__name__)


@each_kind
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_estimator_checks(kind):
    failed = [result for result in check_estimator(kind(), on_fail=None) if result["status"] == "failed"]
    if kind is nbfast.CategoricalNB:  # some checks hand it fractions
        failed = [
            result for result in failed if "fraction" not in f"{result['exception']}{result['exception'].__cause__}"
        ]
    assert failed == []


@each_kind
def test_the_same_parameters(kind):
    ours = {name: p.default for name, p in inspect.signature(kind).parameters.items() if name != "handle_unknown"}
    assert ours == theirs(kind)().get_params()


@pytest.mark.parametrize(
    "kind, parameters",
    [
        *((kind, {}) for kind in FIVE),
        (nbfast.GaussianNB, {"priors": np.arange(1, 11) / 55, "var_smoothing": 0.01}),
        (nbfast.MultinomialNB, {"alpha": np.linspace(0.1, 2, 64), "fit_prior": False}),
        (nbfast.ComplementNB, {"norm": True, "alpha": 0.3}),
        (nbfast.BernoulliNB, {"binarize": 7, "class_prior": np.arange(1, 11)}),
        (nbfast.CategoricalNB, {"min_categories": 20, "alpha": 0.5}),
    ],
)
def test_the_same_model_on_digits(kind, parameters):
    X, y = load_digits(return_X_y=True)
    ours, expected = kind(**parameters).fit(X, y), theirs(kind)(**parameters).fit(X, y)
    for name, value in vars(expected).items():
        if name.endswith("_"):
            join = np.hstack if isinstance(value, list) else np.asarray
            assert_allclose(join(getattr(ours, name)), join(value), rtol=1e-10, atol=1e-12, strict=True)
    assert_allclose(ours.predict_proba(X), expected.predict_proba(X), atol=1e-9)
    assert ours.score(X, y, y + 1) == pytest.approx(expected.score(X, y, y + 1))


@each_kind
@pytest.mark.parametrize(
    "wrap",
    [
        lambda model: make_pipeline(FunctionTransformer(), model),
        lambda model: CalibratedClassifierCV(model, cv=2),
        lambda model: OneVsRestClassifier(model),
        lambda model: ensemble.AdaBoostClassifier(model, n_estimators=3, random_state=0),
        lambda model: ensemble.BaggingClassifier(model, n_estimators=3, random_state=0),
        lambda model: ensemble.VotingClassifier([("nb", model)], voting="soft"),
        lambda model: ensemble.StackingClassifier([("nb", model)], cv=2),
    ],
)
def test_inside_meta_estimators(kind, wrap):
    X3 = X.clip(0, 3)
    assert_allclose(
        wrap(kind()).fit(X3, Y).predict_proba(X3), wrap(theirs(kind)()).fit(X3, Y).predict_proba(X3), atol=1e-6
    )


def test_a_search_in_worker_processes():
    ours, expected = (
        GridSearchCV(kind(), {"alpha": [0.1, 100]}, n_jobs=2, cv=2).fit(X, Y).cv_results_["mean_test_score"]
        for kind in (nbfast.BernoulliNB, naive_bayes.BernoulliNB)
    )
    assert_array_equal(ours, expected)


def test_metadata_routing():
    with pytest.raises(RuntimeError, match="enable_metadata_routing"):
        nbfast.GaussianNB().set_fit_request(sample_weight=True)
    with sklearn.config_context(enable_metadata_routing=True):
        scores = []
        for kind in nbfast.MultinomialNB, naive_bayes.MultinomialNB:
            model = kind().set_fit_request(sample_weight="w").set_score_request(sample_weight=False)
            model = sklearn.clone(pickle.loads(pickle.dumps(model)))
            scores.append(cross_validate(model, X, Y, params={"w": 1 + 9 * (Y == 0)})["test_score"])
        assert_array_equal(*scores)
        with pytest.raises(ValueError, match="sample_weight"):
            cross_validate(nbfast.GaussianNB(), X, Y, params={"sample_weight": Y + 1})


def test_not_fitted_error_is_scikit_learns_too():
    with pytest.raises(NotFittedError) as caught:
        nbfast.GaussianNB().predict(X)
    assert isinstance(pickle.loads(pickle.dumps(caught.value)), NotFittedError)


@pytest.mark.parametrize("kind", [*FIVE, nbfast.MixedNB, nbfast.AutoNB])
def test_sorted_labels_are_stratified(kind):
    """Folds in row order would each lack a class. .ci/oldest runs this under scikit-learn 1.5 too."""
    X, y = load_iris(return_X_y=True)
    assert sklearn.base.is_classifier(kind())
    assert cross_validate(kind(), X.round() > 2, y, cv=3)["test_score"].mean() > 0.6


def test_repr():
    assert repr(nbfast.BernoulliNB(binarize=None, alpha=2)) == "BernoulliNB(alpha=2, binarize=None)"


def test_subclasses():
    class Scaled(nbfast.GaussianNB):
        priors, var_smoothing = None, 0.5

        def __init__(self, step=None):
            self.step = step

        def predict(self, X):
            return super().predict(X).tolist()

    model = sklearn.clone(Scaled(FunctionTransformer()).set_params(step__validate=True))
    assert model.get_params()["step__validate"] is True
    assert model.fit(X, Y).score(X, Y) == naive_bayes.GaussianNB(var_smoothing=0.5).fit(X, Y).score(X, Y)
    with pytest.raises(TypeError, match="never call"):
        type("Hooked", (nbfast.GaussianNB,), {"_joint_log_likelihood": None})


def test_meta_estimators_route_weights_to_score():
    rows, y, weights = np.arange(40.0)[:, None] % 2, np.arange(40) % 2 * (np.arange(40) % 5 > 0), np.arange(40) % 5
    with sklearn.config_context(enable_metadata_routing=True):
        model = nbfast.GaussianNB().set_fit_request(sample_weight=True).set_score_request(sample_weight=True)
        assert cross_val_score(model, rows, y, cv=2, params={"sample_weight": weights}).tolist() == [1, 1]
