"""The other libraries, behind one interface. Each is optional: one that is not installed sits out."""

import sys
from collections.abc import Callable
from importlib import import_module
from typing import NamedTuple

import numpy as np
from sklearn import naive_bayes
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KBinsDiscretizer, OrdinalEncoder

import nbfast

PLAIN_TEXT = {"tokens": "sklearn", "ngram_range": (1, 1), "weighting": "count", "model": "multinomial"}


class Entrant(NamedTuple):
    """A fitted model's calls. `one(X)` prepares X's first row, and returns the call that labels it."""

    fit: Callable | None = None
    predict: Callable | None = None
    proba: Callable | None = None
    one: Callable | None = None


def like_sklearn(model, X, y):
    model.fit(X, y)

    def one(X):
        row = X[:1]
        return lambda: model.predict(row)

    return Entrant(lambda: model.fit(X, y), model.predict, model.predict_proba, one)


def first_row(X):
    return X[:1].to_dict("records")[0] if hasattr(X, "columns") else X[0]


def ours(kind, X, y):
    model = nbfast.TextNB(alpha=1.0, calibrate=False, **PLAIN_TEXT) if kind == "TextNB" else getattr(nbfast, kind)()

    def one(X):
        row = first_row(X)
        return lambda: model.predict_one(row)

    return like_sklearn(model, X, y)._replace(one=one)


def sklearn_model(kind):
    if kind == "TextNB":
        return make_pipeline(CountVectorizer(), naive_bayes.MultinomialNB())
    if kind == "MixedNB":  # it has none, and this is its shortest naive Bayes for a table
        codes = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=99, encoded_missing_value=99)
        bins = KBinsDiscretizer(10, encode="ordinal", strategy="uniform")
        encoder = make_column_transformer((bins, make_column_selector(dtype_include="number")), remainder=codes)
        return make_pipeline(encoder, naive_bayes.CategoricalNB(min_categories=100))
    return getattr(naive_bayes, kind)()


def scikit_learn(kind, X, y):
    return like_sklearn(sklearn_model(kind), X, y)


def matrix_products(kind, X, y):
    """Expands (x - mean)^2, which loses digits on offset data."""
    if kind != "GaussianNB":
        return None
    model = naive_bayes.GaussianNB().fit(X, y)
    squares, linear = (-0.5 / model.var_).T.copy(), (model.theta_ / model.var_).T.copy()
    bias = np.log(model.class_prior_) - (model.theta_**2 / model.var_ + np.log(model.var_)).sum(axis=1) / 2
    return Entrant(predict=lambda X: model.classes_[(X * X @ squares + X @ linear + bias).argmax(axis=1)])


def mlpack(kind, X, y):
    if kind != "GaussianNB":
        return None
    from mlpack import nbc

    model = nbc(training=X, labels=y)["output_model"]
    return Entrant(lambda: nbc(training=X, labels=y), lambda X: nbc(input_model=model, test=X)["predictions"])


def thermite(kind, X, y):
    if kind != "GaussianNB":
        return None
    from thermite.naive_bayes import GaussianNB

    return like_sklearn(GaussianNB(), X, y)


def daal4py(kind, X, y):
    if kind != "MultinomialNB" or not isinstance(X, np.ndarray):
        return None
    import daal4py

    classes, labels = int(y.max()) + 1, y[:, None].astype(float)

    def fit():
        return daal4py.multinomial_naive_bayes_training(classes).compute(X, labels).model

    model, predictor = fit(), daal4py.multinomial_naive_bayes_prediction
    return Entrant(fit, lambda X: predictor(classes).compute(X, model).prediction.ravel())


def onnxruntime(kind, X, y):
    if kind == "CategoricalNB" or not isinstance(X, np.ndarray | list):
        return None
    import onnxruntime
    import skl2onnx
    from skl2onnx.common.data_types import FloatTensorType, StringTensorType

    model, is_text = sklearn_model(kind).fit(X, y), kind == "TextNB"
    if is_text and len(model[0].vocabulary_) > 20_000:  # it makes each text a dense row
        return None
    tensor = StringTensorType([None]) if is_text else FloatTensorType([None, X.shape[1]])
    options = {type(model[-1] if is_text else model): {"zipmap": False}, CountVectorizer: {"locale": "C"}}
    exported = skl2onnx.convert_sklearn(model, initial_types=[("X", tensor)], options=options, target_opset=17)
    session = onnxruntime.InferenceSession(exported.SerializeToString())

    def feed(X):
        return {"X": np.asarray(X, object if is_text else "f4")}

    def one(X):
        row = feed(X[:1])
        return lambda: session.run(["label"], row)

    return Entrant(
        predict=lambda X: session.run(["label"], feed(X))[0],
        proba=lambda X: session.run(["probabilities"], feed(X))[0],
        one=one,
    )


def river(kind, X, y):
    """Learns from the first rows alone, as it would take minutes for all."""
    if kind != "GaussianNB":
        return None
    from river.naive_bayes import GaussianNB

    model = GaussianNB()
    for row, label in zip(X[:2000].tolist(), y.tolist(), strict=False):
        model.learn_one(dict(enumerate(row)), label)

    def one(X):
        row = dict(enumerate(X[0].tolist()))
        return lambda: model.predict_one(row)

    return Entrant(one=one)


# By name: the module that each needs, and what makes its entrant for a kind of model, or None.
PEERS = {
    "scikit-learn": ("sklearn", scikit_learn),
    "matrix products": ("numpy", matrix_products),
    "mlpack": ("mlpack", mlpack),
    "thermite-ml": ("thermite", thermite),
    "daal4py": ("daal4py", daal4py),
    "onnxruntime": ("skl2onnx", onnxruntime),
    "river": ("river", river),
}


def imports(module):
    try:
        return bool(import_module(module))
    except ImportError as error:
        print(f"{module} sits out: {error}", file=sys.stderr)
        return False


INSTALLED = {name: enter for name, (module, enter) in PEERS.items() if imports(module)}
