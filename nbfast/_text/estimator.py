"""Strings in, labels out."""

from collections.abc import Callable, Collection, Iterable
from numbers import Integral
from typing import Any, ClassVar, Literal

from numpy.typing import ArrayLike

from .._estimator import Fitted, IncrementalNB, position_of
from .._types import Floats
from .model import TextModel


class TextNB(IncrementalNB):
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
    """

    _model_type = TextModel
    _input_tags: ClassVar = {"string": True, "one_d_array": True, "two_d_array": False, "allow_nan": True}

    class_log_prior_ = Fitted[Floats]()
    vocabulary_ = Fitted[dict[str, int]]()
    feature_count_ = Fitted[Floats]()
    feature_log_prob_ = Fitted[Floats]()
    idf_ = Fitted[Floats]()
    alpha_ = Fitted[float]()
    temperature_ = Fitted[float]()

    def __init__(
        self,
        *,
        tokens: Literal["unicode", "sklearn", "char"] | Callable[[str], Iterable[str]] = "unicode",
        ngram_range: tuple[int, int] = (1, 2),
        weighting: Literal["binary", "count", "tfidf"] = "binary",
        model: Literal["complement", "multinomial", "bernoulli"] = "complement",
        alpha: float | Literal["auto"] = "auto",
        calibrate: bool = True,
        class_prior: ArrayLike | None = None,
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

    def top_tokens(self, label: Any, n: int = 10) -> dict[str, float]:
        """The `n` features that speak most for a class, with their log-odds against its strongest rival."""
        model = self._fitted_model()
        assert isinstance(model, TextModel)
        if not isinstance(n, Integral) or n < 0:
            raise ValueError(f"n must be a whole number, 0 or more, not {n!r}.")
        return model.top_tokens(position_of(label, model.labels()), n)
