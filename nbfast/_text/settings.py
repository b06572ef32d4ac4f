"""`TextNB`'s parameters, checked, and the analyzer that they describe."""

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Any, Self

import numpy as np

from .. import _core
from .._input import parameters as check
from .._input.characters import classify, standardize
from .._types import Array, Floats
from .._util.cached import cached_property


@dataclass(frozen=True)
class Tokenization:
    tokens: str | Callable[[str], Iterable[str]]
    ngram_range: tuple[int, int]
    stop_words: tuple[str, ...]
    lowercase: bool

    @classmethod
    def of(cls, parameters: Mapping[str, Any]) -> Self:
        tokens, ngrams, stop_words = parameters["tokens"], parameters["ngram_range"], parameters["stop_words"]
        if not callable(tokens):
            check.choice("tokens", tokens, ["unicode", "sklearn", "char"])
        is_pair = isinstance(ngrams, tuple | list) and len(ngrams) == 2 and all(isinstance(n, Integral) for n in ngrams)
        if not (is_pair and 1 <= ngrams[0] <= ngrams[1] <= _core.MOST_NGRAM_TOKENS):
            raise check.invalid("ngram_range", f"a pair (least, most) from 1 to {_core.MOST_NGRAM_TOKENS}", ngrams)
        is_collection = hasattr(stop_words, "__len__") and np.iterable(stop_words) and not isinstance(stop_words, str)
        words = list(stop_words) if is_collection else []
        if not (is_collection or stop_words is None) or not all(isinstance(word, str) for word in words):
            raise check.invalid(
                "stop_words", "a collection of strings, such as scikit-learn's ENGLISH_STOP_WORDS", stop_words
            )
        if words and tokens == "char":
            raise ValueError("stop_words does not apply to tokens='char', which knows no words.")
        words = sorted(set(map(str, words)))
        return cls(
            tokens, (int(ngrams[0]), int(ngrams[1])), tuple(words), check.flag("lowercase", parameters["lowercase"])
        )

    @property
    def separator(self) -> str:
        return "" if self.tokens == "char" else " "

    @property
    def analyzer(self) -> _core.Analyzer:
        return self._analyzer(self._stop_words)

    def _analyzer(self, stop_words: _core.StopWords | None) -> _core.Analyzer:
        splitting, prepare = ("counted", self.split) if callable(self.tokens) else (self.tokens, self.normalize)
        return _core.Analyzer(splitting, *self.ngram_range, self.lowercase, stop_words, prepare, classify)

    @cached_property
    def _stop_words(self) -> _core.StopWords | None:
        """A stop word is cut into tokens like any text. Only a callable's tokens are compared with it as it is."""
        if callable(self.tokens):
            phrases = [[self.normalize(word)] for word in self.stop_words]
        else:
            phrases = list(filter(None, map(self._analyzer(None).tokens, self.stop_words)))
        if not phrases:
            return None
        if len(longest := max(phrases, key=len)) > _core.MOST_NGRAM_TOKENS:
            raise check.invalid("stop_words", f"at most {_core.MOST_NGRAM_TOKENS} tokens each", " ".join(longest))
        vocabulary, nodes = vocabulary_of(phrases)
        return _core.StopWords(vocabulary, np.bincount(nodes, minlength=len(vocabulary)) > 0)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.tokens, self.ngram_range, self.stop_words, self.lowercase)

    def normalize(self, text: str) -> str:
        if self.tokens == "unicode":
            return standardize(text, fold_case=self.lowercase)
        return str.lower(text) if self.lowercase else text

    def split(self, text: str) -> str:
        """A callable's tokens, each after a character that holds its length."""
        assert callable(self.tokens)
        found = self.tokens(self.normalize(text))
        tokens = [None] if isinstance(found, str) or not np.iterable(found) else list(found)
        if not all(isinstance(token, str) and len(token) <= sys.maxunicode for token in tokens):
            raise check.invalid("tokens", "a function that returns strings of at most 1,114,111 characters", found)
        return "".join([chr(len(token)) + token for token in tokens if token is not None])


def vocabulary_of(ngrams: Iterable[Sequence[str]]) -> tuple[_core.Vocabulary, Array]:
    """Return the vocabulary that holds some n-grams, each given as its tokens, and the node of each."""
    nodes: dict[str | tuple[int, int], int] = {}
    found = []
    for tokens in ngrams:
        node, *rest = (nodes.setdefault(token, len(nodes)) for token in tokens)
        for token in rest:
            node = nodes.setdefault((node, token), len(nodes))
        found.append(node)
    encoded = [node.encode("utf-8", "surrogatepass") if isinstance(node, str) else node for node in nodes]
    text = np.frombuffer(b"".join(node for node in encoded if isinstance(node, bytes)), np.uint8)
    parts = np.array([(-1, len(node)) if isinstance(node, bytes) else node for node in encoded], np.int32)
    return _core.Vocabulary(text, parts.reshape(-1, 2)), np.array(found, np.intp)


@dataclass(frozen=True)
class TextSettings:
    tokenization: Tokenization
    weighting: str
    model: str
    alpha: float | None  # None for "auto"
    calibrate: bool
    class_prior: Floats | None
    min_df: int | float

    @classmethod
    def of(cls, parameters: Mapping[str, Any], classes: Array) -> Self:
        model = check.choice("model", parameters["model"], ["complement", "multinomial", "bernoulli"])
        alpha, min_df = parameters["alpha"], parameters["min_df"]
        if isinstance(alpha, str):
            check.choice("alpha", alpha, ["auto"])
        elif check.non_negative("alpha", alpha) == 0 and model == "bernoulli":
            raise check.invalid("alpha", "above 0 with model='bernoulli'", alpha)
        if isinstance(min_df, Integral) and int(min_df) >= 1:
            min_df = int(min_df)
        elif isinstance(min_df, Real) and not isinstance(min_df, Integral) and 0 <= float(min_df) <= 1:
            min_df = float(min_df)
        else:
            raise check.invalid("min_df", "a number of texts from 1, or a share of them from 0.0 to 1.0", min_df)
        return cls(
            Tokenization.of(parameters),
            check.choice("weighting", parameters["weighting"], ["binary", "count", "tfidf"]),
            model,
            None if isinstance(alpha, str) else float(alpha),
            check.flag("calibrate", parameters["calibrate"]),
            check.priors("class_prior", parameters["class_prior"], classes),
            min_df,
        )

    def parameters(self) -> dict[str, Any]:
        own = {part.name: getattr(self, part.name) for part in fields(self)[1:]}
        tokenization = {part.name: getattr(self.tokenization, part.name) for part in fields(self.tokenization)}
        return tokenization | own | {"alpha": "auto" if self.alpha is None else self.alpha}

    @property
    def prunes(self) -> bool:
        return self.min_df > (1 if isinstance(self.min_df, int) else 0)

    @property
    def effective_weighting(self) -> str:
        return "binary" if self.model == "bernoulli" else self.weighting
