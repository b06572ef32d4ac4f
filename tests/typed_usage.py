"""A user's program that calls each public name. `mypy --strict` checks it, and test_docs.py runs it."""

from pathlib import Path
from typing import assert_type

import numpy as np
from numpy.typing import NDArray

import nbfast

X, y = np.array([[3, 0], [2, 1], [0, 3], [1, 2]]), ["a", "a", "b", "b"]


def matrices(folder: Path) -> None:
    gaussian = nbfast.GaussianNB(priors={"a": 0.5, "b": 0.5}).fit(X, y, sample_weight=[1, 1, 2, 2])
    assert_type(gaussian.partial_fit(X.tolist(), y, classes=y), nbfast.GaussianNB)
    assert_type(gaussian.learn_one(X[0], y[0]).unlearn_one(X[0], y[0]).decay(0.5), nbfast.GaussianNB)
    assert_type(gaussian.unlearn(X[:1], y[:1], 0.5), nbfast.GaussianNB)
    assert_type(gaussian.epsilon_, float)
    gaussian.class_prior_ = [0.4, 0.6]
    for model in nbfast.MultinomialNB(), nbfast.ComplementNB(), nbfast.BernoulliNB(binarize=1), nbfast.CategoricalNB():
        model.set_params(alpha=0.5).fit(X, y)
        assert_type(model.score(X, y), float)
        assert_type(model.class_log_prior_, NDArray[np.float64])
        assert model.predict(X).shape == (4,) and model.predict_proba(X).sum() > 0
        assert model.predict_log_proba(X).shape == model.predict_joint_log_proba(X).shape
        assert nbfast.from_sklearn(model.to_sklearn()).get_params() == model.get_params()
    assert_type(nbfast.merge([gaussian, gaussian]), nbfast.GaussianNB).save(folder / "model.nbfast")
    loaded: nbfast.GaussianNB = nbfast.load(folder / "model.nbfast")
    label: str = loaded.predict_one([3, 0])
    assert_type(loaded.predict_proba_one(X[0])[label], float)


def tables_and_texts() -> None:
    rows = [{"age": 23, "plan": "free"}, {"age": 45, "plan": "team"}] * 2
    mixed = nbfast.MixedNB(columns={"age": "poisson"}).fit(rows, y)
    assert_type(mixed.tables_["plan"]["a"]["free"], float)
    why = assert_type(nbfast.AutoNB(structure="tree").fit(rows, y).explain(rows[0], against="b"), nbfast.Explanation)
    assert_type(why.log_odds - why.baseline - why.contributions["age"], float)
    assert_type(assert_type(mixed.drift(rows), nbfast.Drift)["age"].missing, float | None)
    text = nbfast.TextNB(stop_words={"the"}).fit(["free prize", "free gift", "at noon", "at home"], y)
    assert_type(text.top_tokens("a", n=2), dict[str, float])


def on_dask() -> None:
    import dask.array

    rows = dask.array.from_array(X, chunks=2)
    model = assert_type(nbfast.dask.fit(nbfast.GaussianNB(), rows, y), nbfast.GaussianNB)
    assert len(nbfast.dask.predict(model, rows).compute()) == len(nbfast.dask.predict_proba(model, rows).compute())


def decisions() -> None:
    model = nbfast.MultinomialNB().fit([[3, 0], [0, 3]], ["ham", "spam"])
    decision = nbfast.Decision(model, costs={"ham": {"spam": 9}})
    assert decision.predict_one([0, 1]) == model.predict_top([[0, 1]], 2)[0][0, 1]
    many = assert_type(model.explain_many([[0, 1], [2, 1]]), nbfast.Explanations)
    assert assert_type(many[0], nbfast.Explanation).label == many.labels[0]
    assert many.top(2)[1].shape == many.contributions.shape and len(many[:1]) == 1


def runtime() -> None:
    nbfast.set_num_threads(assert_type(nbfast.runtime_info()["threads"], int))
    try:
        nbfast.TextNB().predict(["unfitted"])
    except nbfast.NotFittedError as error:
        assert "not fitted" in str(error)
