"""Strings in, labels out: a vocabulary in front of one of the models for counts."""

from collections.abc import Callable, Collection, Iterable
from numbers import Integral
from typing import ClassVar, Literal

import numpy as np

from .._input.characters import UNICODE_VERSION
from .._input.texts import as_texts
from .._plan import importance
from .._plan.linear import Linear
from .._plan.plan import Plan
from .._plan.text_source import TextSource
from .._plan.tokens import Tokens
from .._statistics.batch import Batch
from .._statistics.respelling import respelt
from .._statistics.sums import Sums
from .._statistics.token_counts import TokenCounts
from .._storage.values import Reader, check
from .._util.numbers import difference, log, shares
from .._util.types import Array, Floats, Label, Parameters, Prior, TableLike
from .base import position_of
from .incremental import IncrementalNB
from .model import Fitted, Model, checked_prior
from .text_learning import TextModel, learn
from .text_settings import TextSettings
from .word_weights import (
    bernoulli_block,
    bernoulli_logs,
    complement_bias,
    complement_weights,
    multinomial_weights,
    word_importances,
)


def _sums(model: TextModel) -> Sums:
    """Return the counts as a matrix of the texts would give them. An empty vocabulary gets one unused feature."""
    counts = model.statistics.counts
    return counts if counts.features else Sums(counts.weights, np.zeros((len(counts.weights), 1)))


def _log_prior(model: TextModel) -> Floats:
    """Return the log of the given prior, or else of the learnt one."""
    given = model.settings.class_prior
    return log(shares(model.statistics.weights) if given is None else given)


def _linear(model: TextModel) -> Linear:
    """Return the weight of each feature, and as the offset the log-likelihood of a text without any."""
    sums, alpha = _sums(model), model.statistics.tuning.alpha
    if model.settings.model == "bernoulli":
        flags = bernoulli_block(sums, alpha)
        return Linear(flags.odds, offset=flags.all_absent)
    return Linear((complement_weights if model.settings.model == "complement" else multinomial_weights)(sums, alpha))


def _feature_logs(model: TextModel) -> Floats:
    """Return `feature_log_prob_` as the estimator of matrices has it."""
    if model.settings.model == "bernoulli":
        return bernoulli_logs(model.statistics.counts, model.statistics.tuning.alpha, slice(None))[1]
    return model.derived(_linear).weights[: model.statistics.features].T


def _importances(model: TextModel) -> Floats:
    """Return how much each feature tells the classes apart."""
    sums, alpha = _sums(model), model.statistics.tuning.alpha
    if model.settings.model == "bernoulli":
        importances = importance.normalized(bernoulli_block(sums, alpha).distances(shares(sums.weights)))
    else:
        importances = word_importances(sums.weights, multinomial_weights(sums, alpha))
    return importances[: model.statistics.features]


def _vocabulary(model: TextModel) -> dict[str, int]:
    """Return the column of each token and n-gram."""
    names = model.statistics.known.names(slice(None), model.settings.tokenization)
    return {name: column for column, name in enumerate(names)}


class TextNB(IncrementalNB[TokenCounts, TextSettings]):
    """Naive Bayes on raw strings, which it tokenizes, looks up and scores in one compiled pass.

    Parameters
    ----------
    tokens : {"unicode", "sklearn", "char"} or callable, default "unicode"
        "unicode" is words, punctuation marks, emoji, and single characters of scripts without spaces. "sklearn" is
        `CountVectorizer`'s default, and "char" is characters. A callable turns a string into strings.
    ngram_range : (int, int), default (1, 2)
        The least and most tokens in a feature.
    weighting : {"binary", "count", "tfidf"}, default "binary"
        "tfidf" is `TfidfVectorizer(sublinear_tf=True)`.
    model : {"complement", "multinomial", "bernoulli"}, default "complement"
    alpha : float or "auto", default "auto"
        Added to every count. "auto" chooses it by leave-one-out.
    calibrate : bool, default True
        Fit a temperature and an offset for each class by leave-one-out. False gives scikit-learn's model.
    class_prior : array-like of shape (classes,), optional
        Replaces the learnt prior.
    min_df : int or float, default 1
        The number of texts, or as a float their share, that must have a feature.
    stop_words : collection of str, optional
        Tokens to drop before n-grams are made.
    lowercase : bool, default True

    Attributes
    ----------
    classes_, class_count_, class_log_prior_ : arrays of shape (classes,)
    vocabulary_ : dict
        The column of each feature in `feature_count_`, `feature_log_prob_`, `feature_importances_` and `idf_`.
    alpha_, temperature_ : float
        The smoothing in use, and the factor on the log-likelihoods.

    Examples
    --------
    >>> texts = ["Win a free prize now!", "Claim your free voucher", "Lunch at noon?", "See you at home"]
    >>> nbfast.TextNB().fit(texts, ["spam", "spam", "ham", "ham"]).predict_one("A FREE prize awaits")
    'spam'
    """

    _input_tags: ClassVar = {"string": True, "one_d_array": True, "two_d_array": False, "allow_nan": True}

    class_log_prior_ = Fitted[Floats](_log_prior)
    vocabulary_ = Fitted[dict[str, int]](_vocabulary)
    feature_count_ = Fitted[Floats](lambda model: model.statistics.counts.sums)
    feature_log_prob_ = Fitted[Floats](_feature_logs)
    feature_importances_ = Fitted[Floats](_importances)
    idf_ = Fitted[Floats](lambda model: model.statistics.weighting.idf)
    alpha_ = Fitted[float](lambda model: model.statistics.tuning.alpha)
    temperature_ = Fitted[float](lambda model: model.statistics.tuning.temperature)

    def __init__(
        self,
        *,
        tokens: Literal["unicode", "sklearn", "char"] | Callable[[str], Iterable[str]] = "unicode",
        ngram_range: tuple[int, int] = (1, 2),
        weighting: Literal["binary", "count", "tfidf"] = "binary",
        model: Literal["complement", "multinomial", "bernoulli"] = "complement",
        alpha: float | Literal["auto"] = "auto",
        calibrate: bool = True,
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
        plan = self._compiled().plan
        assert isinstance(plan.source, TextSource)
        if not isinstance(n, Integral) or n < 0:
            raise ValueError(f"n must be a whole number, 0 or more, not {n!r}.")
        block, position = plan.source.block, position_of(label, plan.labels)
        weights = block.weights[: len(block.known)]
        is_rival = np.isfinite(plan.bias) & (np.arange(len(plan.bias)) != position)
        strongest_rival = weights.max(axis=1, where=is_rival, initial=-np.inf)
        leads = block.temperature * difference(weights[:, position], strongest_rival)
        top = np.argsort(-leads, kind="stable")[:n]
        return dict(zip(block.known.names(top, block.tokenization), leads[top].tolist(), strict=True))

    @staticmethod
    def _read(X: TableLike) -> list[str]:
        return as_texts(X)

    @staticmethod
    def _settings(parameters: Parameters, classes: Array, features: Array | range) -> TextSettings:
        return TextSettings.of(parameters, classes)

    @classmethod
    def _learn(
        cls, batch: Batch[list[str]], classes: Array, parameters: Parameters, earlier: TextModel | None
    ) -> TextModel:
        settings = TextSettings.of(parameters, classes)
        return Model(classes, learn(batch, settings, earlier), settings)

    @staticmethod
    def _check_can_merge(first: TextModel, other: TextModel) -> None:
        other.settings.check_counts_add_up(other.settings)
        if other.statistics.is_tuned:
            raise ValueError(
                "A tuned TextNB cannot be merged: its smoothing, calibration or vocabulary was chosen for its own "
                "texts. Fit with a number for alpha and calibrate=False, or begin with partial_fit."
            )

    @classmethod
    def _load(cls, reader: Reader, weights: Floats, classes: Array, parameters: Parameters) -> TokenCounts:
        counted, settings = TokenCounts.read(reader, weights), TextSettings.of(parameters, classes)
        longest = counted.known.vocabulary.orders().max(initial=0)
        check(longest <= settings.tokenization.ngram_range[1], "an n-gram is too long")
        if settings.model == "bernoulli":
            check(counted.tuning.alpha > 0, "a Bernoulli model has no smoothing")
            check((counted.counts.sums <= weights[:, None]).all(), "a feature is in more rows than its class has")
        is_outdated = reader.details["unicode"] != UNICODE_VERSION and settings.tokenization.tokens == "unicode"
        return respelt(counted, settings.tokenization) if is_outdated else counted

    @classmethod
    def _plan(cls, model: TextModel, parameters: Parameters) -> Plan:
        counted, settings, linear = model.statistics, model.settings, model.derived(_linear)
        prior, temperature = checked_prior(_log_prior(model)), counted.tuning.temperature
        joint_bias = (
            complement_bias(counted.weights, prior) if settings.model == "complement" else prior
        ) + linear.offset
        if settings.calibrate:
            calibrated = prior + counted.tuning.offsets + temperature * linear.offset
            bias, empty_bias = np.where(np.isneginf(joint_bias), -np.inf, calibrated), prior
        else:
            bias = empty_bias = joint_bias
        block = Tokens(
            settings.tokenization, counted.known, counted.weighting, linear.weights, temperature, joint_bias, empty_bias
        )
        return Plan(model.current_classes, bias, (block,), TextSource(block), fallback=prior)
