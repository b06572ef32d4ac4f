"""How a text is cut into tokens and n-grams: the checked options, and the compiled analyzer that they describe."""

import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Self

import numpy as np

from .. import _core
from .._util.cached import cached_property
from .._util.types import Array, Parameters
from . import parameters as check
from .characters import classify, standardize


@dataclass(frozen=True)
class Tokenization:
    """The parameters of `TextNB` that decide which features a text has."""

    tokens: str | Callable[[str], Iterable[str]]
    ngram_range: tuple[int, int]
    stop_words: tuple[str, ...]
    lowercase: bool

    @classmethod
    def of(cls, parameters: Parameters) -> Self:
        """Check the parameters."""
        tokens = parameters["tokens"]
        ngrams = parameters["ngram_range"]
        stop_words = parameters["stop_words"]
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
        """What stands between the tokens in an n-gram's name."""
        return "" if self.tokens == "char" else " "

    @property
    def allows_pieces(self) -> bool:
        """Whether its features include words, whose pieces a new corrected model then learns."""
        return self.tokens == "unicode" and self.ngram_range[0] == 1

    @property
    def analyzer(self) -> _core.Analyzer:
        """A compiled analyzer with these options."""
        return self._analyzer(self._stop_words)

    def _analyzer(self, stop_words: _core.StopWords | None) -> _core.Analyzer:
        """Return a compiled analyzer with these options and the given stop words."""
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

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.tokens, self.ngram_range, self.stop_words, self.lowercase)

    def normalize(self, text: str) -> str:
        """Return a text as the tokenizer should see it. The analyzer calls this only where it must."""
        if self.tokens == "unicode":
            return standardize(text, fold_case=self.lowercase)
        return str.lower(text) if self.lowercase else text

    def split(self, text: str) -> str:
        """Return a callable's tokens as one string, each after a character that holds its length."""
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
