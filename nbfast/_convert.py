"""Fitted models from scikit-learn, without retraining."""

from typing import Any

import numpy as np

from ._arrays.base import ArrayNB
from ._arrays.bernoulli import BernoulliNB
from ._arrays.categorical import CategoricalNB
from ._arrays.gaussian import GaussianNB
from ._arrays.multinomial import ComplementNB, MultinomialNB
from ._engine.code_counts import CodeCounts
from ._engine.statistics import Moments, Sums
from ._input.labels import encode_labels
from ._input.parameters import is_labelled
from ._text.corpus import Features, TextCounts, Weighting
from ._text.estimator import TextNB
from ._text.model import Chosen, TextModel
from ._text.settings import TextSettings, Tokenization, vocabulary_of
from ._text.tuning import Tuning
from ._types import Array

FIVE: list[type[ArrayNB]] = [GaussianNB, MultinomialNB, ComplementNB, BernoulliNB, CategoricalNB]
# The vectorizers' options that must have one of these values.
REPRODUCIBLE: dict[str, list[str | None]] = {
    "input": ["content"],
    "analyzer": ["word", "char"],
    "preprocessor": [None],
    "tokenizer": [None],
    "strip_accents": [None],
}


def from_sklearn(model: Any) -> Any:
    """nbfast's estimator for a fitted one of scikit-learn's five, or a `TextNB` for a text pipeline.

    The pipeline is a `CountVectorizer` or `TfidfVectorizer`, perhaps a `TfidfTransformer`, and a multinomial,
    complement or Bernoulli model. An option that cannot be reproduced raises `ValueError` with its name.
    """
    from sklearn.pipeline import Pipeline

    if isinstance(model, Pipeline):
        return _from_pipeline([step for _, step in model.steps if step not in (None, "passthrough")])
    return _from_estimator(model)


def _from_estimator(theirs: Any) -> ArrayNB:
    from sklearn import naive_bayes
    from sklearn.utils.validation import check_is_fitted

    kinds = {getattr(naive_bayes, kind.__name__): kind for kind in FIVE}
    if type(theirs) not in kinds:
        raise ValueError(f"{type(theirs).__name__} is not one of scikit-learn's five naive Bayes classes.")
    check_is_fitted(theirs)
    # scikit-learn reads a series by position.
    parameters = {name: np.array(value) if is_labelled(value) else value for name, value in theirs.get_params().items()}
    ours, weights = kinds[type(theirs)](**parameters), np.array(theirs.class_count_, float)
    statistics: Any
    if isinstance(ours, GaussianNB):
        means, squares = np.array(theirs.theta_, float), np.maximum(theirs.var_ - theirs.epsilon_, 0) * weights[:, None]
        statistics = Moments(weights, means, np.zeros_like(means), squares, theirs.theta_.dtype == np.float32)
    elif isinstance(ours, CategoricalNB):
        sizes = np.array([counts.shape[1] for counts in theirs.category_count_])
        statistics = CodeCounts(weights, np.hstack(theirs.category_count_), sizes, sizes.astype(float))
    else:
        # With sample weights, a Bernoulli count may have rounded to just above its class's.
        most = weights[:, None] if isinstance(ours, BernoulliNB) else np.inf
        statistics = Sums(weights, np.minimum(theirs.feature_count_, most, dtype=float, order="C"))
    classes, positions = encode_labels(theirs.classes_, "classes_")
    if positions.tolist() != list(range(len(weights))):
        raise ValueError("The model's classes_ are not sorted and distinct, as a fit leaves them.")
    settings = ours._model_type.check_parameters(ours._parameters(), classes, range(statistics.features))
    model = ours._model_type(classes, statistics, settings, getattr(theirs, "feature_names_in_", None))
    # What it predicts with may not follow from its counts: after `set_params`, an edit, or a Gaussian `partial_fit`.
    for name in "class_prior_", "var_", "epsilon_", "class_log_prior_", "feature_log_prob_":
        if hasattr(theirs, name) and not _agree(model.current(name), getattr(theirs, name)):
            model = model.with_assigned(name, getattr(theirs, name))
    ours._install(model)
    return ours


def _agree(ours: Any, theirs: Any) -> bool:
    """NaN is where scikit-learn divides 0 by 0, and the counts give the right value."""
    ours, theirs = (np.hstack(value) if isinstance(value, list) else value for value in (ours, theirs))
    return bool((np.isclose(ours, theirs, rtol=1e-11, atol=0) | np.isnan(theirs) | np.isposinf(theirs)).all())


def _from_pipeline(steps: list[Any]) -> Any:
    from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer, TfidfVectorizer

    if len(steps) == 1:
        return _from_estimator(steps[0])
    if [type(step) for step in steps[:-1]] not in (
        [CountVectorizer],
        [TfidfVectorizer],
        [CountVectorizer, TfidfTransformer],
    ):
        names = ", ".join(type(step).__name__ for step in steps)
        raise ValueError(f"A pipeline must be a text vectorizer and a naive Bayes model, not {names}.")
    vectorizer, counting = steps[0], _from_estimator(steps[-1])
    # A TfidfVectorizer hands its options to an inner transformer at the fit, and ignores later changes.
    scaler = None if type(steps[-2]) is CountVectorizer else getattr(steps[-2], "_tfidf", steps[-2])
    fitted, is_bernoulli = counting._fitted_model(), isinstance(counting, BernoulliNB)
    if not isinstance(counting, MultinomialNB | ComplementNB | BernoulliNB):
        raise ValueError(f"TextNB cannot reproduce {type(counting).__name__}.")
    for name, allowed in REPRODUCIBLE.items():
        _require(getattr(vectorizer, name) in allowed, name, vectorizer)
    is_words = vectorizer.analyzer == "word"
    _require(not is_words or vectorizer.token_pattern == CountVectorizer().token_pattern, "token_pattern", vectorizer)
    _require(fitted.settings.alpha.ndim == 0, "alpha", counting)
    _require(not fitted.settings.norm, "norm", counting)
    dtype = np.dtype(vectorizer.dtype)
    is_flags = dtype.kind == "b" and scaler is None
    _require(
        is_flags or (dtype.itemsize >= 4 and (dtype.kind == "f" or type(vectorizer) is CountVectorizer)),
        "dtype",
        vectorizer,
    )
    is_binary = is_flags or (vectorizer.binary and scaler is None)
    _require(
        not is_bernoulli or fitted.settings.binarize == 0 or (fitted.settings.binarize is None and is_binary),
        "binarize",
        counting,
    )
    if _was_edited(fitted):
        raise ValueError("TextNB cannot reproduce a feature_log_prob_ that was edited, or an alpha set after the fit.")
    # There, a stop word that is not itself a token never matches. Here it would be cut into tokens.
    cut, prepare = vectorizer.build_tokenizer() if is_words else list, vectorizer.build_preprocessor()
    stop_words = [word for word in vectorizer.get_stop_words() or () if cut(prepare(word)) == [word]]
    is_learnt = (
        "class_log_prior_" not in fitted.assigned and fitted.settings.fit_prior and fitted.settings.class_prior is None
    )
    ours = TextNB(
        tokens="sklearn" if is_words else "char",
        ngram_range=vectorizer.ngram_range,
        weighting="tfidf" if scaler is not None else "binary" if is_binary else "count",
        model=fitted.estimator_name.removesuffix("NB").lower(),  # type: ignore[arg-type]
        alpha=float(fitted.settings.alpha),
        calibrate=False,
        class_prior=None if is_learnt else np.exp(fitted.prior()).tolist(),
        min_df=vectorizer.min_df,
        stop_words=sorted(stop_words) if stop_words and is_words else None,
        lowercase=bool(vectorizer.lowercase),
    )
    settings = TextSettings.of(ours._parameters(), fitted.classes_)
    features, order = _features(vectorizer.get_feature_names_out().tolist(), settings.tokenization)
    weighting = Weighting("binary" if vectorizer.binary or is_flags or is_bernoulli else "count")
    if scaler is not None and not is_bernoulli:
        frequency = "sublinear" if scaler.sublinear_tf and not vectorizer.binary else weighting.frequency
        idf = _idf(scaler)[order] if hasattr(scaler, "idf_") else None
        weighting = Weighting(frequency, idf, [None, "l1", "l2"].index(scaler.norm))
    counts = TextCounts(
        fitted.class_count_, np.ascontiguousarray(fitted.statistics.sums[:, order]), features, weighting
    )
    is_pruned = vectorizer.max_df != 1.0 or vectorizer.max_features is not None or vectorizer.vocabulary is not None
    ours._install(TextModel(fitted.classes_, counts, Chosen(settings, Tuning(float(fitted.settings.alpha)), is_pruned)))
    return ours


def _was_edited(fitted: Any) -> bool:
    """Return whether the log-probabilities differ from those of the counts by more than scikit-learn's rounding.

    Its complement model takes each count from a total that may dwarf the rest, which loses digits.
    """
    if "feature_log_prob_" not in fitted.assigned:
        return False
    counts, rounding = fitted.statistics.sums, 0
    if fitted.estimator_name == "ComplementNB":
        totals = counts.sum(axis=0)
        lost = 4 * np.spacing(totals) / np.maximum(totals - counts + fitted.settings.alpha, 1e-300)
        rounding = lost + lost.max(axis=1, keepdims=True)  # the second is for the class's total
    return not np.allclose(fitted.assigned["feature_log_prob_"], fitted.feature_log_prob_, 1e-9, 1e-12 + rounding)


def _idf(scaler: Any) -> Array:
    """Without smoothing, a given word that training never met has an infinite idf. It becomes a word without weight."""
    idf = np.array(scaler.idf_, float)
    idf[np.isposinf(idf)] = 0
    if not ((idf >= 0) & (idf < 1e100)).all():
        raise ValueError("TextNB cannot reproduce an idf_ that is negative, NaN or huge.")
    return idf


def _require(holds: bool, option: str, owner: Any) -> None:
    if not holds:
        raise ValueError(f"TextNB cannot reproduce {type(owner).__name__}'s {option}={getattr(owner, option)!r}.")


def _features(names: list[str], tokenization: Tokenization) -> tuple[Features, Array]:
    """The named tokens and n-grams, and for each of our columns the position of its name."""
    ngrams = [name.split(" ") if tokenization.separator else list(name) for name in names]
    # A name from a given vocabulary may be too long ever to occur.
    ngrams = [
        tokens if 0 < len(tokens) <= tokenization.ngram_range[1] else [name]
        for name, tokens in zip(names, ngrams, strict=True)
    ]
    vocabulary, nodes = vocabulary_of(ngrams)
    return Features(vocabulary, np.bincount(nodes, minlength=len(vocabulary)) > 0), np.argsort(nodes)
