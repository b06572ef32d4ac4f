"""A fitted text model: a vocabulary in front of one of the models for counts."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import compress
from typing import Any, NamedTuple, Self

import numpy as np

from .. import _core
from .._arrays.bernoulli import BernoulliModel
from .._arrays.discrete import DiscreteSettings
from .._arrays.multinomial import ComplementModel, MultinomialModel
from .._engine.counting import Batch
from .._engine.numbers import check_finite, gap
from .._engine.scoring import TASKS_PER_THREAD
from .._engine.statistics import Sums
from .._engine.threads import run_tasks
from .._explanation import Evidence
from .._input.rules import ENCODED
from .._model import Model
from .._types import Array, Floats, Mode
from .._util.cached import cached_property
from .corpus import Corpus, Features, TextCounts, Weighting
from .documents import as_text, as_texts, share_out
from .settings import TextSettings
from .tuning import Tuning, tune

COUNT_MODELS: dict[str, type[MultinomialModel | BernoulliModel]] = {
    "multinomial": MultinomialModel,
    "complement": ComplementModel,
    "bernoulli": BernoulliModel,
}


class Chosen(NamedTuple):
    given: TextSettings
    tuning: Tuning
    is_tuned: bool  # by the data, so that it is not the model of any other data


class Linear(NamedTuple):
    weights: Floats  # (features, classes)
    bias: Floats  # of the joint scores
    offsets: Floats  # of the others
    when_empty: Floats


class TextModel(Model[TextCounts, Chosen]):
    estimator_name = "TextNB"

    read = staticmethod(as_texts)

    @classmethod
    def learn(
        cls, batch: Batch[list[str]], classes: Array, parameters: Mapping[str, Any], earlier: Self | None
    ) -> Self:
        settings = TextSettings.of(parameters, classes)
        if not batch.is_whole:
            _check_can_add(settings, earlier)
        corpus, counts, batch = _count(batch, settings)
        is_tuned = batch.is_whole and (settings.alpha is None or settings.calibrate)
        if batch.is_whole and not counts.features:
            raise ValueError(
                "The texts give an empty vocabulary. They are blank, or stop_words or min_df leave no token."
            )
        check_finite(counts.weights.sum(), counts.sums.sum() if batch.weights is not None else 0)
        if is_tuned:
            tuning = tune(corpus, counts, batch, settings.model, settings.alpha)
        else:
            tuning = Tuning(1.0) if earlier is None else earlier.tuning_for(settings.model)
            tuning = tuning if settings.alpha is None else tuning._replace(alpha=settings.alpha)
        if earlier is not None:
            counts, is_tuned = earlier.statistics + counts, earlier.settings.is_tuned
        return cls(classes, counts, Chosen(settings, tuning if settings.calibrate else Tuning(tuning.alpha), is_tuned))

    def tuning_for(self, model: str) -> Tuning:
        """What further rows go on with."""
        if model == self.settings.given.model:
            return self.settings.tuning
        if self.settings.is_tuned:
            raise ValueError(f"The smoothing and calibration are for model={self.settings.given.model!r}. Use fit.")
        return Tuning(1.0)

    def parameters(self) -> dict[str, Any]:
        return self.settings.given.parameters()

    def with_parameters(self, parameters: Mapping[str, Any]) -> Self:
        return self.with_settings(self.settings._replace(given=TextSettings.of(parameters, self.classes_)))

    def check_mergeable(self) -> None:
        _check_can_add(self.settings.given, None)
        if self.settings.is_tuned:
            raise ValueError(
                "A tuned TextNB cannot be merged: its smoothing, calibration or vocabulary was chosen for its own "
                "texts. Fit with a number for alpha and calibrate=False, or begin with partial_fit."
            )

    @cached_property
    def count_model(self) -> MultinomialModel | BernoulliModel:
        """The model that a matrix of the texts would give. An empty vocabulary gets one feature that never occurs."""
        counts, given = self.statistics, self.settings.given
        sums = Sums(counts.weights, counts.sums if counts.features else np.zeros((len(counts.weights), 1)))
        return COUNT_MODELS[given.model](
            self.classes_, sums, DiscreteSettings(np.array(self.alpha_), True, given.class_prior)
        )

    @cached_property
    def linear(self) -> Linear:
        (weights, absent), prior = self.count_model.linear(), self.prior()
        bias = self.count_model.bias() + absent
        if not self.settings.given.calibrate:
            return Linear(weights, bias, bias, bias)
        offsets = prior + self.settings.tuning.offsets + self.temperature_ * absent
        return Linear(weights, bias, np.where(np.isneginf(bias), -np.inf, offsets), prior)

    @property
    def alpha_(self) -> float:
        return self.settings.tuning.alpha

    @property
    def temperature_(self) -> float:
        return self.settings.tuning.temperature

    @property
    def class_log_prior_(self) -> Floats:
        return self.count_model.class_log_prior_

    @property
    def vocabulary_(self) -> dict[str, int]:
        return {name: column for column, name in enumerate(self.names(self.statistics.known, slice(None)))}

    @property
    def feature_count_(self) -> Floats:
        return self.statistics.sums

    @property
    def feature_log_prob_(self) -> Floats:
        return self.count_model.feature_log_prob_[:, : self.statistics.features]

    @property
    def feature_importances_(self) -> Floats:
        return self.count_model.feature_importances_[: self.statistics.features]

    @property
    def idf_(self) -> Floats | None:
        return self.statistics.weighting.idf

    def names(self, features: Features, columns: Any) -> list[str]:
        return features.vocabulary.names(features.nodes[columns].tolist(), self.settings.given.tokenization.separator)

    def compile(self, parameters: Mapping[str, Any]) -> _core.Scorer:
        known, linear = self.statistics.known, self.linear
        reader = _core.TextReader(
            self.settings.given.tokenization.analyzer,
            known.vocabulary,
            columns=known.columns,
            temperature=self.temperature_,
            offsets=linear.offsets,
            when_empty=linear.when_empty,
            **self.statistics.weighting._asdict(),
        )
        return self.scorer(ENCODED, weights=linear.weights, prior=self.prior(), bias=linear.bias, text=reader)

    def predict(self, scorer: _core.Scorer, X: Any, mode: Mode, *, one_row: bool) -> Array:
        texts = [as_text(X)] if one_row else as_texts(X)
        result = scorer.new_result(mode, len(texts), False)

        def task(steps: list[slice]) -> Iterator[None]:
            for step in steps:
                scorer.score_texts(result[step], mode, texts[step])
                yield

        shares, threads = share_out(
            texts, TASKS_PER_THREAD, in_python=callable(self.settings.given.tokenization.tokens)
        )
        run_tasks([task(steps) for steps in shares], threads)
        return result

    def evidence(self, scorer: _core.Scorer, x: Any, label: int, against: int) -> Evidence:
        tokenization, known, linear = self.settings.given.tokenization, self.statistics.known, self.linear
        own = Corpus.of([as_text(x)], tokenization)
        nodes = own.features.nodes[own.columns]
        columns = known.columns_of(known.vocabulary.find(own.features.vocabulary)[nodes])
        names, is_known = self.names(own.features, own.columns), columns >= 0
        # Most n-grams are new, so only the shortest are worth naming.
        is_shortest = own.features.vocabulary.orders()[nodes] == tokenization.ngram_range[0]
        skipped, logs = list(compress(names, ~is_known & is_shortest)), linear.weights[columns[is_known]]
        if not is_known.any():
            return Evidence(gap(*linear.when_empty[[label, against]]), [], skipped)
        if np.isneginf(logs.min(axis=0) + linear.offsets).all():
            return Evidence(gap(*self.prior()[[label, against]]), [], names)
        values = self.statistics.weighting.apply(own.values[is_known], columns[is_known], np.array([0, len(logs)]))
        odds = self.temperature_ * values * gap(logs[:, label], logs[:, against])
        terms = [(name, None, term) for name, term in zip(compress(names, is_known), odds.tolist(), strict=True)]
        return Evidence(gap(*linear.offsets[[label, against]]), terms, skipped)

    def top_tokens(self, label: int, n: int) -> dict[str, float]:
        weights = self.linear.weights[: self.statistics.features]
        rivals = np.isfinite(self.linear.offsets) & (np.arange(len(self.classes_)) != label)
        leads = self.temperature_ * gap(weights[:, label], weights.max(axis=1, where=rivals, initial=-np.inf))
        top = np.argsort(-leads, kind="stable")[:n]
        return dict(zip(self.names(self.statistics.known, top), leads[top].tolist(), strict=True))


def _check_can_add(settings: TextSettings, earlier: TextModel | None) -> None:
    for given in [settings] if earlier is None else [settings, earlier.settings.given]:
        if given.weighting == "tfidf" or given.prunes:
            cause = "weighting='tfidf'" if given.weighting == "tfidf" else f"min_df={given.min_df}"
            raise ValueError(f"{cause} needs the whole corpus at once, so its counts do not add up. Use fit.")
        if given.tokenization != settings.tokenization or given.effective_weighting != settings.effective_weighting:
            raise ValueError(
                "The tokens, n-grams, stop words, case or weighting differ from the earlier ones. Use fit."
            )


def _count(batch: Batch[list[str]], settings: TextSettings) -> tuple[Corpus, TextCounts, Batch[list[str]]]:
    """Also returns the batch without its absent rows, whose tokens must not join the vocabulary."""
    if batch.weights is not None and not batch.weights.all():
        present = batch.weights > 0
        batch = replace(
            batch, X=list(compress(batch.X, present)), labels=batch.labels[present], weights=batch.weights[present]
        )
        if not batch.X:
            batch = replace(batch, X=[""], labels=np.zeros(1, np.int32), weights=np.zeros(1))
    corpus = Corpus.of(batch.X, settings.tokenization)
    if settings.prunes:
        copies = np.ones(len(batch.X)) if batch.weights is None else np.maximum(batch.weights, 1)
        least = settings.min_df * (1 if isinstance(settings.min_df, int) else copies.sum())
        corpus = corpus.pruned(corpus.frequencies(copies) >= least)
    weighting = Weighting(settings.effective_weighting)
    if weighting.frequency == "tfidf":
        weighting = Weighting(
            "sublinear", np.log((1 + len(batch.X)) / (1 + corpus.frequencies(np.ones(len(batch.X))))) + 1, 2
        )
    corpus = replace(corpus, values=weighting.apply(corpus.values, corpus.columns, corpus.bounds))
    sums = corpus.sums(batch)
    return corpus, TextCounts(sums.weights, sums.sums, corpus.features, weighting), batch
