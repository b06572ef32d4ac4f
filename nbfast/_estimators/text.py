"""Strings in, labels out: a vocabulary in front of one of the models for counts."""

import copy
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from numbers import Integral
from typing import ClassVar, Literal, Self

import numpy as np

from .. import _core
from .._drift.report import Drift
from .._drift.words import UsualWords, text_drift
from .._input.characters import UNICODE_VERSION
from .._input.classes import plain
from .._input.parameters import at_least_one
from .._input.texts import as_text, as_texts
from .._model.attributes import Fitted
from .._model.live_text import TextModel
from .._model.model import Model
from .._model.saving import to_bytes
from .._plan import importance
from .._plan.plan import Plan
from .._plan.tokens import word_distances
from .._statistics.batch import Batch
from .._storage.values import Reader, check
from .._text.compact import CompactWeights, compacted
from .._text.counts import TokenCounts, Tuning
from .._text.fit import learn
from .._text.plan import dense_weights, fixed_tokens, text_plan
from .._text.respelling import respelt
from .._text.settings import TextSettings
from .._util.numbers import difference, shares
from .._util.tables import feature_blocks
from .._util.types import Array, Floats, Label, Parameters, Prior, Row, TableLike
from .base import position_of
from .notebook import MOST_CLASSES, words_html
from .text_updates import UpdatableTextNB


def _formula(model: TextModel) -> _core.Formula:
    """Return the formula of a fixed model."""
    return model.settings.formula(model.statistics, model.statistics.store(model.settings.tokenization))


def _listed(model: TextModel) -> TokenCounts:
    """Return the statistics of the features that users see, which pieces of words are not."""
    return model.statistics.selected(~model.statistics.known.is_piece)


def _is_compact(model: TextModel) -> bool:
    """Return whether a model has only weights, and no counts."""
    return isinstance(model.statistics, CompactWeights)


def _dense_counts(model: TextModel) -> Floats | None:
    """Return the sum of each feature in each class, (classes, features)."""
    return None if _is_compact(model) else np.ascontiguousarray(model.derived(_listed).counts.dense().T)


def _tuning(model: TextModel) -> Tuning | None:
    """Return the smoothing and the calibration, which the corrected model does not have."""
    return None if model.settings.model == "corrected" else model.statistics.tuning


def _feature_logs(model: TextModel) -> Floats | None:
    """Return `feature_log_prob_` as the estimator of matrices has it. The corrected model has no such logs."""
    if model.settings.model == "corrected" or _is_compact(model):
        return None
    weights = dense_weights(model.derived(_formula)).T
    return -np.logaddexp(0, -weights) if model.settings.model == "bernoulli" else weights


def _importances(model: TextModel) -> Floats | None:
    """Return how much each feature tells the classes apart, by its counts."""
    if _is_compact(model):
        return None
    counted = model.derived(_listed)
    class_shares = shares(model.statistics.weights)
    if model.settings.model != "bernoulli":
        formula = counted.formula(counted.store(model.settings.tokenization), "multinomial")
        return importance.normalized(word_distances(formula, class_shares, np.exp))
    of_presence = word_distances(model.derived(_formula), class_shares, lambda odds: np.exp(-np.logaddexp(0, -odds)))
    of_absence = word_distances(model.derived(_formula), class_shares, lambda odds: np.exp(-np.logaddexp(0, odds)))
    return importance.normalized(of_presence + of_absence)


def _vocabulary(model: TextModel) -> dict[str, int]:
    """Return the column of each token and n-gram."""
    known = model.statistics.known
    names = known.names(~known.is_piece, model.settings.tokenization)
    return {name: column for column, name in enumerate(names)}


def _usual(model: TextModel) -> UsualWords:
    """Return what `drift` compares texts with."""
    return UsualWords.of(model.statistics, model.settings.tokenization)


class TextNB(UpdatableTextNB):
    """Naive Bayes on raw strings, which it tokenizes, looks up and scores in one compiled pass.

    Parameters
    ----------
    tokens : {"unicode", "sklearn", "char"} or callable, default "unicode"
        "unicode" is words, punctuation marks, emoji, and single characters of scripts without spaces. "sklearn" is
        `CountVectorizer`'s default, and "char" is characters. A callable turns a string into strings.
    ngram_range : (int, int), default (1, 2)
        The least and most tokens in a feature, up to 32.
    weighting : {"binary", "count", "tfidf"}, optional
        "binary" unless given. "tfidf" is `TfidfVectorizer(sublinear_tf=True)`.
    model : {"auto", "complement", "multinomial", "bernoulli"}, default "auto"
        "auto" corrects naive Bayes by its own errors, in one pass. With a `weighting`, `alpha` or `calibrate` other
        than the default, it means "complement". The three named models only count, and "bernoulli" needs an `alpha`
        above 0.
    alpha : float or "auto", optional
        Added to every count. Unless given it is "auto", which chooses it by leave-one-out.
    calibrate : bool, optional
        Fit a temperature and an offset for each class by leave-one-out. True unless given. False gives scikit-learn's
        model.
    class_prior : array-like of shape (classes,), optional
        Replaces the learnt prior. As in scikit-learn, a complement model that is not calibrated ignores it.
    min_df : int or float, default 1
        The number of texts, or as a float their share, that must have a feature.
    stop_words : collection of str, optional
        Tokens to drop before n-grams are made. One of several tokens, such as "don't", is dropped as a phrase.
    lowercase : bool, default True
        Whether capital and small letters count as the same.

    Attributes
    ----------
    classes_, class_count_, class_log_prior_ : arrays of shape (classes,)
    vocabulary_ : dict
        The column of each feature in `feature_count_`, `feature_log_prob_`, `feature_importances_` and `idf_`.
    alpha_, temperature_ : float
        The smoothing in use, and the factor on the log-likelihoods. Like `feature_log_prob_`, these exist only in the
        models that only count.

    Examples
    --------
    >>> texts = ["Win a free prize now!", "Claim your free voucher", "Lunch at noon?", "See you at home"]
    >>> nbfast.TextNB().fit(texts, ["spam", "spam", "ham", "ham"]).predict_one("A FREE prize awaits")
    'spam'
    """

    _input_tags: ClassVar = {"string": True, "one_d_array": True, "two_d_array": False, "allow_nan": True}

    class_log_prior_ = Fitted[Floats](lambda model: model.derived(_formula).prior.copy())
    vocabulary_ = Fitted[dict[str, int]](_vocabulary)
    feature_count_ = Fitted[Floats](_dense_counts)
    feature_log_prob_ = Fitted[Floats](_feature_logs)
    feature_importances_ = Fitted[Floats](_importances)
    idf_ = Fitted[Floats](lambda model: model.statistics.weighting.idf)
    alpha_ = Fitted[float](lambda model: getattr(_tuning(model), "alpha", None))
    temperature_ = Fitted[float](lambda model: getattr(_tuning(model), "temperature", None))

    def __init__(
        self,
        *,
        tokens: Literal["unicode", "sklearn", "char"] | Callable[[str], Iterable[str]] = "unicode",
        ngram_range: tuple[int, int] = (1, 2),
        weighting: Literal["binary", "count", "tfidf"] | None = None,
        model: Literal["auto", "complement", "multinomial", "bernoulli"] = "auto",
        alpha: float | Literal["auto"] | None = None,
        calibrate: bool | None = None,
        class_prior: Prior = None,
        min_df: float = 1,
        stop_words: Collection[str] | None = None,
        lowercase: bool = True,
    ) -> None:
        self.tokens = tokens
        self.ngram_range = ngram_range
        self.weighting = weighting
        self.model = model
        self.alpha = alpha
        self.calibrate = calibrate
        self.class_prior = class_prior
        self.min_df = min_df
        self.stop_words = stop_words
        self.lowercase = lowercase

    def top_tokens(self, label: Label, n: int = 10) -> dict[str, float]:
        """List the features that speak most for a class.

        Parameters
        ----------
        label : label
            One of `classes_`.
        n : int, default 10

        Returns
        -------
        dict
            From each of the `n` strongest features to its log-odds against the class's strongest rival.

        Examples
        --------
        >>> model = nbfast.TextNB().fit(["free prize", "free gift", "at noon"], ["spam", "spam", "ham"])
        >>> list(model.top_tokens("spam", 1))
        ['free']
        """
        model = self._fitted_model()
        if not isinstance(n, Integral) or n < 0:
            raise ValueError(f"n must be a whole number, 0 or more, not {n!r}.")
        counts = model.statistics.counts
        formula = model.derived(_formula)
        position = position_of(label, plain(model.current_classes))
        columns = np.arange(counts.features)
        if model.settings.model == "corrected":  # a feature has no weight in a class that never had it
            columns = counts.columns()[counts.cells["label"] == position]
        columns = columns[~model.statistics.known.is_piece[columns]]
        is_rival = np.isfinite(formula.bias) & (np.arange(len(formula.bias)) != position)
        leads = np.empty(len(columns))
        for some in feature_blocks(len(is_rival), len(columns)):
            weights = formula.weights(columns[some])
            strongest_rival = weights.max(axis=1, where=is_rival, initial=-np.inf)
            leads[some] = formula.temperature * difference(weights[:, position], strongest_rival)
        top = np.argsort(-leads, kind="stable")[:n]
        names = model.statistics.known.names(columns[top], model.settings.tokenization)
        return dict(zip(names, leads[top].tolist(), strict=True))

    def compact(self, max_bytes: int | None = None) -> Self:
        """Return a small model for serving, which predicts, ranks, explains and saves, but cannot learn.

        It keeps the strongest weights in 8 bits each, and no word that only one text had.

        Parameters
        ----------
        max_bytes : int, optional
            The most that its file may have. Without it, the best 50,000 features are kept.

        Returns
        -------
        TextNB
            A new one. This model stays as it is.

        Examples
        --------
        >>> texts = ["free prize", "free gift", "at noon", "at home"]
        >>> small = nbfast.TextNB().fit(texts, ["spam", "spam", "ham", "ham"]).compact(max_bytes=10_000)
        >>> small.predict_one("free lunch"), "noon" in small.vocabulary_
        ('spam', False)
        """
        small = copy.copy(self)
        model = small._fitted_model()
        if max_bytes is not None:
            max_bytes = at_least_one("max_bytes", max_bytes)
        if model.settings.model == "multinomial" and not model.statistics.tuning.alpha:
            raise ValueError("With alpha=0 a word can rule a class out, which a compact model cannot hold.")

        def size_of(weights: CompactWeights) -> int:
            """Return the bytes of a file. A model whose tokens are a function can only be pickled."""
            objects: list[object] | None = [] if callable(self.tokens) else None
            own = replace(model, statistics=weights)
            return len(to_bytes(self._name(), own, small._parameters(), self._store, None, objects))

        small._install(
            replace(model, statistics=compacted(model.statistics, model.derived(_formula), max_bytes, size_of))
        )
        return small

    def _strongest_html(self, model: TextModel) -> str:
        largest = np.argsort(-model.statistics.weights, kind="stable")[:MOST_CLASSES]
        return words_html({label: self.top_tokens(label, 6) for label in plain(model.current_classes[largest])})

    @staticmethod
    def _read(X: TableLike | Row, *, one_row: bool = False) -> list[str]:
        return [as_text(X)] if one_row else as_texts(X)

    @staticmethod
    def _settings(parameters: Parameters, classes: Array, features: Array | range) -> TextSettings:
        return TextSettings.of(parameters, classes)

    @classmethod
    def _learn(
        cls, batch: Batch[list[str]], classes: Array, parameters: Parameters, earlier: TextModel | None
    ) -> TextModel:
        settings = TextSettings.of(parameters, classes)
        return Model(classes, learn(batch, settings), settings)  # later batches go to the live copy

    @staticmethod
    def _check_can_merge(first: TextModel, other: TextModel) -> None:
        other.statistics.check_can_change()
        other.settings.check_counts_add_up(other.settings)
        if other.statistics.is_tuned:
            raise ValueError(
                "A tuned TextNB cannot be merged: its smoothing, calibration or vocabulary was chosen for its own "
                "texts. Fit with a number for alpha and calibrate=False, or begin with partial_fit."
            )

    @classmethod
    def _load(cls, reader: Reader, weights: Floats, classes: Array, parameters: Parameters) -> TokenCounts:
        settings = TextSettings.of(parameters, classes)
        kind = CompactWeights if "compact" in reader.details else TokenCounts
        counted = kind.read(reader, weights, is_corrected=settings.model == "corrected")
        longest = counted.known.vocabulary.orders().max(initial=0)
        check(longest <= settings.tokenization.ngram_range[1], "an n-gram is too long")
        check(settings.tokenization.allows_pieces or not counted.weighting.has_pieces, "it has pieces, but no words")
        if kind is CompactWeights:
            return counted
        if settings.model == "bernoulli":
            check(counted.tuning.alpha > 0, "a Bernoulli model has no smoothing")
            cells = counted.counts.cells
            check((cells["count"] <= weights[cells["label"]] * (1 + 1e-6)).all(), "a count exceeds its class's")
        is_outdated = reader.details["unicode"] != UNICODE_VERSION and settings.tokenization.tokens == "unicode"
        return respelt(counted, settings.tokenization) if is_outdated else counted

    @classmethod
    def _plan(cls, model: TextModel, parameters: Parameters) -> Plan:
        block = fixed_tokens(model.settings.tokenization, model.statistics, model.derived(_formula))
        return text_plan(model.current_classes, block)

    def _drift(self, model: TextModel, X: TableLike) -> Drift:
        return text_drift(X, model.derived(_usual))
