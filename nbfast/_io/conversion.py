"""Fitted models from scikit-learn, without retraining."""

from typing import Any, Literal

import numpy as np

from .._estimators.base import AnyEstimator
from .._estimators.bernoulli import BernoulliNB
from .._estimators.categorical import CategoricalNB
from .._estimators.gaussian import GaussianNB
from .._estimators.multinomial import ComplementNB, MultinomialNB
from .._estimators.text import TextNB
from .._input.labels import encode_labels
from .._input.parameters import is_labelled
from .._input.tokens import Tokenization, vocabulary_of
from .._model.model import AnyModel, Model
from .._plan.tokens import Weighting
from .._statistics.base import Statistics
from .._statistics.code_counts import CodeCounts
from .._statistics.moments import Moments
from .._statistics.sums import Sums
from .._text.cells import Cells
from .._text.corpus import Features
from .._text.counts import TokenCounts, Tuning
from .._text.settings import TextSettings
from .._util.types import Array, Foreign

FIVE: list[type[AnyEstimator]] = [GaussianNB, MultinomialNB, ComplementNB, BernoulliNB, CategoricalNB]
TEXT_MODELS: dict[type, Literal["multinomial", "complement", "bernoulli"]] = {
    MultinomialNB: "multinomial",
    ComplementNB: "complement",
    BernoulliNB: "bernoulli",
}
# The vectorizers' options that must have one of these values.
REPRODUCIBLE: dict[str, list[str | None]] = {
    "input": ["content"],
    "analyzer": ["word", "char"],
    "preprocessor": [None],
    "tokenizer": [None],
    "strip_accents": [None],
}


def from_sklearn(model: Foreign) -> Any:
    """Convert a fitted model of scikit-learn's, without training it again.

    Parameters
    ----------
    model : estimator or pipeline
        One of the five naive Bayes classes. Or a pipeline of a `CountVectorizer` or `TfidfVectorizer`, perhaps a
        `TfidfTransformer`, and a multinomial, complement or Bernoulli model. An option that cannot be reproduced raises
        `ValueError` with its name.

    Returns
    -------
    estimator
        nbfast's estimator of the same name, or a `TextNB` for a pipeline.

    Examples
    --------
    >>> from sklearn.naive_bayes import MultinomialNB
    >>> nbfast.from_sklearn(MultinomialNB().fit([[3, 0], [0, 3]], ["a", "b"])).predict_one([0, 1])
    'b'
    """
    from sklearn.pipeline import Pipeline

    if isinstance(model, Pipeline):
        return _from_pipeline([step for _, step in model.steps if step not in (None, "passthrough")])
    return _from_estimator(model)


def _from_estimator(theirs: Foreign) -> AnyEstimator:
    """Convert one of the five."""
    from sklearn import naive_bayes
    from sklearn.utils.validation import check_is_fitted

    kind = {getattr(naive_bayes, kind.__name__): kind for kind in FIVE}.get(type(theirs))
    if kind is None:
        raise ValueError(f"{type(theirs).__name__} is not one of scikit-learn's five naive Bayes classes.")
    check_is_fitted(theirs)
    # scikit-learn reads a series by position.
    parameters = {name: np.array(value) if is_labelled(value) else value for name, value in theirs.get_params().items()}
    ours = kind(**parameters)
    statistics = _statistics(theirs, kind)
    classes, positions = encode_labels(theirs.classes_, "classes_")
    if positions.tolist() != list(range(len(statistics.weights))):
        raise ValueError("The model's classes_ are not sorted and distinct, as a fit leaves them.")
    settings = kind._settings(ours._parameters(), classes, range(statistics.features))
    model: AnyModel = Model(classes, statistics, settings, getattr(theirs, "feature_names_in_", None))
    # What it predicts with may not follow from its counts: after `set_params`, an edit, or a Gaussian `partial_fit`.
    for name in "class_prior_", "var_", "epsilon_", "class_log_prior_", "feature_log_prob_":
        if hasattr(theirs, name) and not _agree(getattr(kind, name).of(model), getattr(theirs, name)):
            model = getattr(kind, name).assigned_in(model, getattr(theirs, name))
    ours._install(model)
    return ours


def _statistics(theirs: Foreign, kind: type) -> Statistics:
    """Return the statistics behind a model's fitted attributes."""
    weights = np.array(theirs.class_count_, float)
    if kind is GaussianNB:
        means = np.array(theirs.theta_, float)
        squares = np.maximum(theirs.var_ - theirs.epsilon_, 0) * weights[:, None]
        return Moments(weights, means, np.zeros_like(means), squares, theirs.theta_.dtype == np.float32)
    if kind is CategoricalNB:
        sizes = np.array([counts.shape[1] for counts in theirs.category_count_])
        return CodeCounts(weights, np.hstack(theirs.category_count_), sizes, sizes.astype(float))
    # With sample weights, a Bernoulli count may have rounded to just above its class's.
    most = weights[:, None] if kind is BernoulliNB else np.inf
    return Sums(weights, np.minimum(theirs.feature_count_, most, dtype=float, order="C"))


def _agree(ours: Foreign, theirs: Foreign) -> bool:
    """Return whether two attributes are equal but for rounding. Where scikit-learn divides 0 by 0, ours is right."""
    ours, theirs = (np.hstack(value) if isinstance(value, list) else value for value in (ours, theirs))
    return bool((np.isclose(ours, theirs, rtol=1e-11, atol=0) | np.isnan(theirs) | np.isposinf(theirs)).all())


def _from_pipeline(steps: list[Foreign]) -> AnyEstimator:
    """Convert the steps of a text pipeline."""
    from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer, TfidfVectorizer

    if len(steps) == 1:
        return _from_estimator(steps[0])
    known_openings = [CountVectorizer], [TfidfVectorizer], [CountVectorizer, TfidfTransformer]
    if [type(step) for step in steps[:-1]] not in known_openings:
        names = ", ".join(type(step).__name__ for step in steps)
        raise ValueError(f"A pipeline must be a text vectorizer and a naive Bayes model, not {names}.")
    vectorizer = steps[0]
    counting = _from_estimator(steps[-1])
    # A TfidfVectorizer hands its options to an inner transformer at the fit, and ignores later changes.
    scaler = None if type(steps[-2]) is CountVectorizer else getattr(steps[-2], "_tfidf", steps[-2])
    gives_flags = bool(vectorizer.binary) or np.dtype(vectorizer.dtype).kind == "b"
    _check_vectorizer(vectorizer, is_scaled=scaler is not None)
    _check_model(counting, gets_flags=gives_flags and scaler is None)

    fitted = counting._fitted_model()
    ours = _text_estimator(
        vectorizer, counting, "tfidf" if scaler is not None else "binary" if gives_flags else "count"
    )
    settings = TextSettings.of(ours._parameters(), fitted.classes)
    features, order = _features(vectorizer.get_feature_names_out().tolist(), settings.tokenization)
    weighting = Weighting("binary" if gives_flags or settings.model == "bernoulli" else "count")
    if scaler is not None and settings.model != "bernoulli":
        frequency = "sublinear" if scaler.sublinear_tf and not gives_flags else weighting.frequency
        idf = _idf(scaler)[order] if hasattr(scaler, "idf_") else None
        weighting = Weighting(frequency, idf, [None, "l1", "l2"].index(scaler.norm))
    counts = Cells.of_sums(fitted.statistics).selected(order)
    is_pruned = vectorizer.max_df != 1.0 or vectorizer.max_features is not None or vectorizer.vocabulary is not None
    statistics = TokenCounts(counts, features, weighting, Tuning(float(fitted.settings.alpha)), is_tuned=is_pruned)
    ours._install(Model(fitted.classes, statistics, settings))
    return ours


def _check_vectorizer(vectorizer: Foreign, *, is_scaled: bool) -> None:
    """Raise if `TextNB` cannot count as the vectorizer does."""
    from sklearn.feature_extraction.text import CountVectorizer

    for name, allowed in REPRODUCIBLE.items():
        _require(getattr(vectorizer, name) in allowed, name, vectorizer)
    has_usual_tokens = vectorizer.analyzer != "word" or vectorizer.token_pattern == CountVectorizer().token_pattern
    _require(has_usual_tokens, "token_pattern", vectorizer)
    dtype = np.dtype(vectorizer.dtype)
    holds_the_counts = dtype.itemsize >= 4 and (dtype.kind == "f" or type(vectorizer) is CountVectorizer)
    _require(holds_the_counts or (dtype.kind == "b" and not is_scaled), "dtype", vectorizer)


def _check_model(counting: AnyEstimator, *, gets_flags: bool) -> None:
    """Raise if `TextNB` cannot score as the pipeline's last step does."""
    if type(counting) not in TEXT_MODELS:
        raise ValueError(f"TextNB cannot reproduce {type(counting).__name__}.")
    settings = counting._fitted_model().settings
    _require(settings.alpha.ndim == 0, "alpha", counting)
    _require(not settings.norm, "norm", counting)
    if isinstance(counting, BernoulliNB):
        _require(settings.binarize == 0 or (settings.binarize is None and gets_flags), "binarize", counting)
    if _was_edited(counting):
        raise ValueError("TextNB cannot reproduce a feature_log_prob_ that was edited, or an alpha set after the fit.")


def _text_estimator(vectorizer: Foreign, counting: Foreign, weighting: Literal["binary", "count", "tfidf"]) -> TextNB:
    """Return the unfitted `TextNB` with a pipeline's parameters."""
    fitted = counting._fitted_model()
    stop_words = []
    if vectorizer.analyzer == "word":
        # There, a stop word that is not itself a token never matches. Here it would be cut into tokens.
        cut = vectorizer.build_tokenizer()
        prepare = vectorizer.build_preprocessor()
        words = sorted(vectorizer.get_stop_words() or ())
        stop_words = [word for word in words if prepare(word) == word and cut(word) in ([word], [])]
    is_given = "class_log_prior_" in fitted.assigned or fitted.settings.class_prior is not None
    return TextNB(
        tokens="sklearn" if vectorizer.analyzer == "word" else "char",
        ngram_range=vectorizer.ngram_range,
        weighting=weighting,
        model=TEXT_MODELS[type(counting)],
        alpha=float(fitted.settings.alpha),
        calibrate=False,
        class_prior=np.exp(counting.class_log_prior_).tolist() if is_given or not fitted.settings.fit_prior else None,
        min_df=vectorizer.min_df,
        stop_words=stop_words or None,
        lowercase=bool(vectorizer.lowercase),
    )


def _was_edited(counting: Foreign) -> bool:
    """Return whether the log-probabilities differ from those of the counts by more than scikit-learn's rounding.

    Its complement model takes each count from a total that may dwarf the rest, which loses digits.
    """
    fitted = counting._fitted_model()
    if "feature_log_prob_" not in fitted.assigned:
        return False
    counts = fitted.statistics.sums
    rounding = 0
    if isinstance(counting, ComplementNB):
        totals = counts.sum(axis=0)
        lost = 4 * np.spacing(totals) / np.maximum(totals - counts + fitted.settings.alpha, 1e-300)
        rounding = lost + lost.max(axis=1, keepdims=True)  # the second is for the class's total
    from_counts = type(counting).feature_log_prob_.derive(fitted)
    return not np.allclose(fitted.assigned["feature_log_prob_"], from_counts, 1e-9, 1e-12 + rounding)


def _idf(scaler: Foreign) -> Array:
    """Return the idf. Without smoothing it is infinite for a given word that training never met, which gets no
    weight.
    """
    idf = np.array(scaler.idf_, float)
    idf[np.isposinf(idf)] = 0
    if not ((idf >= 0) & (idf < 1e100)).all():
        raise ValueError("TextNB cannot reproduce an idf_ that is negative, NaN or huge.")
    return idf


def _require(holds: bool, option: str, owner: object) -> None:
    """Raise an error that names an option and its value, unless a condition on it holds."""
    if not holds:
        raise ValueError(f"TextNB cannot reproduce {type(owner).__name__}'s {option}={getattr(owner, option)!r}.")


def _features(names: list[str], tokenization: Tokenization) -> tuple[Features, Array]:
    """Return the named tokens and n-grams as features, and for each of our columns the position of its name."""
    ngrams = [name.split(" ") if tokenization.separator else list(name) for name in names]
    # A name from a given vocabulary may be too long ever to occur.
    ngrams = [
        tokens if 0 < len(tokens) <= tokenization.ngram_range[1] else [name]
        for name, tokens in zip(names, ngrams, strict=True)
    ]
    vocabulary, nodes = vocabulary_of(ngrams)
    return Features.at(vocabulary, nodes), np.argsort(nodes)
