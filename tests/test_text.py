"""TextNB's models, its tuning and its input."""

import functools
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize
from scipy.special import log_softmax
from sklearn import naive_bayes
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.metrics import log_loss
from sklearn.model_selection import cross_val_score
from test_explain import assert_adds_up
from twins import messages

import nbfast
from nbfast import TextNB
from nbfast._statistics.batch import Batch
from nbfast._statistics.calibration import HeldOut, in_groups
from nbfast._text.corpus import Corpus
from nbfast._text.fit import weighted_corpus
from nbfast._text.settings import TextSettings
from nbfast._text.tuning import ALPHAS, held_out_scores

TEXTS, Y = messages(300)
NEW = [*messages(40, seed=1)[0], "", "unheard of"]
MODELS = {name: getattr(naive_bayes, f"{name.title()}NB") for name in ("multinomial", "complement", "bernoulli")}
each_model = pytest.mark.parametrize("model", MODELS)
each_weighting = pytest.mark.parametrize("weighting", ["binary", "count", "tfidf"])


@each_model
@each_weighting
@pytest.mark.parametrize("options", [{}, {"ngram_range": (2, 3), "min_df": 2}, {"min_df": 0.02, "stop_words": ["w0"]}])
def test_uncalibrated_is_scikit_learns_pipeline(isa, model, weighting, options):
    options = {"ngram_range": (1, 2)} | options
    vectorizer = CountVectorizer(binary=weighting == "binary", **options)
    vectorizer = TfidfVectorizer(sublinear_tf=True, **options) if weighting == "tfidf" else vectorizer
    theirs = MODELS[model](alpha=0.3).fit(vectorizer.fit_transform(TEXTS), Y)
    ours = TextNB(tokens="sklearn", model=model, weighting=weighting, alpha=0.3, calibrate=False, **options).fit(
        TEXTS, Y
    )
    assert set(ours.vocabulary_) == set(vectorizer.vocabulary_)
    for method in "predict_proba", "predict_joint_log_proba":
        assert_allclose(getattr(ours, method)(NEW), getattr(theirs, method)(vectorizer.transform(NEW)), atol=1e-9)


@each_model
@each_weighting
def test_leave_one_out_equals_refitting(isa, model, weighting):
    texts, labels = TEXTS[:40], Y[:40].astype(np.int32)
    weights = np.full(40, 2.0) if model == "bernoulli" else np.random.default_rng(0).uniform(0.5, 3, 40)
    settings = TextSettings.of(TextNB(model=model, weighting=weighting).get_params(), np.arange(3))
    batch = Batch(texts, labels, weights, 3, "TextNB")
    corpus = weighted_corpus(Corpus.of(texts, settings.tokenization), batch, settings)[0]
    counts = corpus.counts(batch)
    matrix = np.zeros((40, counts.features))
    matrix[np.repeat(np.arange(40), np.diff(corpus.bounds)), corpus.columns] = corpus.values
    rows = np.arange(1, 40, 3)
    for row, scores in zip(rows, held_out_scores(corpus, counts, model, rows, labels, weights, ALPHAS), strict=True):
        rest = np.arange(40) != row
        known = matrix[rest].any(axis=0)
        for column, alpha in enumerate(ALPHAS):
            refit = getattr(nbfast, f"{model.title()}NB")(alpha=alpha, class_prior=[1, 1, 1])
            refit.fit(matrix[rest][:, known], labels[rest], weights[rest])
            assert_allclose(scores[:, column], refit.predict_joint_log_proba(matrix[[row]][:, known])[0], rtol=1e-9)


def test_the_weights_minimize_the_penalized_loss(isa):
    rng = np.random.default_rng(0)
    labels, weights, prior = rng.integers(3, size=203), rng.uniform(0.5, 2, 203), np.log([0.2, 0.3, 0.5])
    terms = rng.normal(size=(203, 5, 3)) + np.eye(3)[labels, None] * np.array([1, 2, 0, -1, 0.5])[:, None]
    held_out = HeldOut.of(labels, weights, prior)
    centre = min(1, held_out.fit_temperature(in_groups(terms.sum(axis=1, keepdims=True))).weights[0])

    def loss(point):
        logs = log_softmax(point[:5] @ terms + prior + point[5:], axis=1)[np.arange(203), labels]
        return 1 - logs @ weights / weights.mean() + (np.sum((point[:5] - centre) ** 2) + np.sum(point[5:] ** 2)) / 2

    fit, best = held_out.fit_weights(in_groups(terms)), minimize(loss, np.ones(8), bounds=[(0, 9)] * 5 + [(-9, 9)] * 3)
    assert fit.loss == pytest.approx(loss(np.r_[fit.weights, fit.offsets]), rel=1e-12)
    assert fit.loss == pytest.approx(best.fun, rel=1e-5)
    assert fit.weights[3] == 0


@each_model
def test_calibration_lowers_the_loss_and_leaves_the_joint_scores(model):
    calibrated = TextNB(model=model).fit(*messages(1500))
    raw = TextNB(model=model, calibrate=False).fit(*messages(1500))
    texts, y = messages(1500, seed=1)
    assert log_loss(y, calibrated.predict_proba(texts)) < log_loss(y, raw.predict_proba(texts))
    assert (raw.alpha_, raw.temperature_) == (calibrated.alpha_, 1)
    assert_array_equal(calibrated.predict_joint_log_proba(NEW), raw.predict_joint_log_proba(NEW))


@each_model
@each_weighting
def test_explanations_and_single_texts(model, weighting):
    fitted = TextNB(model=model, weighting=weighting, min_df=2, class_prior=[0.2, 0.3, 0.5]).fit(TEXTS, Y)
    for text, expected in zip(NEW, fitted.predict_proba(NEW), strict=True):
        assert list(fitted.predict_proba_one(text).values()) == expected.tolist()
        why = assert_adds_up(fitted, text)
        assert set(why.skipped) == set(text.split()) - set(fitted.vocabulary_)
    assert_allclose(fitted.predict_proba(["", None, "unheard"]), [[0.2, 0.3, 0.5]] * 3)


def test_impossible_texts():
    model = TextNB(model="multinomial", alpha=0, calibrate=False).fit(["aa", "bb", "bb"], [0, 1, 1])
    assert_allclose(model.predict_proba(["aa", "aa bb"]), [[1, 0], [1 / 3, 2 / 3]])
    assert assert_adds_up(model, "aa bb").contributions == {}


@each_model
def test_a_handful_of_texts(model):
    texts = ["win a prize now", "free prize", "lunch at noon", "see you at home"]
    fitted = TextNB(model=model).fit(texts, ["spam", "spam", "ham", "ham"])
    assert fitted.predict([*texts, "prize"]).tolist() == ["spam", "spam", "ham", "ham", "spam"]
    assert list(fitted.top_tokens("spam", 1)) == ["prize"]
    assert TextNB(model=model).fit(["good", "bad"], [1, 0]).predict(["good", "bad"]).tolist() == [1, 0]
    assert TextNB(model=model).fit(texts, [7] * 4).predict_proba_one("win") == {7: 1}


@each_model
@pytest.mark.parametrize("ngrams", [(1, 2), (2, 2)])
def test_batches_and_weights_equal_one_fit(model, ngrams):
    options = {"model": model, "ngram_range": ngrams, "weighting": "count"}
    texts, weights = np.array(["", *TEXTS[1:]], object), np.random.default_rng(1).integers(3, size=len(Y))
    whole = TextNB(alpha=1.0, calibrate=False, **options).fit(texts.repeat(weights), Y.repeat(weights))
    streamed = TextNB(calibrate=False, **options)
    for rows in np.split(np.arange(len(Y)), [1, 2, 3, 4, 5, 100]):
        streamed.partial_fit(texts[rows], Y[rows], [0, 1, 2], weights[rows])
    assert streamed.vocabulary_ == whole.vocabulary_
    assert_allclose(pickle.loads(pickle.dumps(streamed)).predict_proba(NEW), whole.predict_proba(NEW), atol=1e-12)


def test_partial_fit_keeps_what_fit_chose():
    model = TextNB(model="complement").fit(TEXTS, Y)
    chosen = model.alpha_, model.temperature_
    assert (model.partial_fit(["zebra"] * 50, [2] * 50).alpha_, model.temperature_) == chosen != (1, 1)
    assert model.predict_one("zebra") == 2
    begun = TextNB(model="multinomial").partial_fit(TEXTS, Y, [0, 1, 2])
    plain = TextNB(model="multinomial", alpha=1.0, calibrate=False).fit(TEXTS, Y)
    assert_allclose(begun.predict_proba(NEW), plain.predict_proba(NEW))


@pytest.mark.parametrize(
    "before, after, words",
    [
        ({"weighting": "tfidf"}, {}, "tfidf"),
        ({"min_df": 2}, {"min_df": 1}, "min_df=2"),
        ({}, {"lowercase": False}, "differ"),
    ],
)
def test_partial_fit_refuses_counts_that_do_not_add(before, after, words):
    with pytest.raises(ValueError, match=words):
        TextNB(**before).fit(TEXTS, Y).set_params(**after).partial_fit(TEXTS, Y)


def test_the_same_bits_on_any_number_of_threads():
    (texts, y), results = messages(6000), set()
    for threads in 1, 2, 5:
        nbfast.set_num_threads(threads)
        model = TextNB().fit(texts, y)
        results.add((tuple(model.vocabulary_), model.predict_log_proba(texts).tobytes()))
    assert len(results) == 1


def test_containers():
    model, texts = TextNB().fit(iter(TEXTS), Y), [*NEW, None]
    expected = model.predict_proba([*NEW, ""])
    forms = [tuple, iter, pd.Series, pl.Series, pa.array, lambda texts: pa.chunked_array([texts])]
    forms += [lambda texts, dtype=dtype: pd.Series(texts, dtype=dtype) for dtype in (object, "string", "category")]
    forms += [lambda texts: pd.DataFrame({"text": texts}), lambda texts: pl.DataFrame({"text": texts})]
    forms += [lambda texts: np.array([*NEW, ""]), lambda texts: np.array(texts, object)[:, None]]
    for form in forms:
        assert_array_equal(model.predict_proba(form(texts)), expected)
    assert model.predict_one(None) == model.predict_one(np.nan) == model.predict_one("")
    assert cross_val_score(TextNB(), TEXTS, Y).mean() > 0.5


@pytest.mark.parametrize(
    "X, words",
    [
        ("text", "predict_one"),
        (b"text", "predict_one"),
        (["a", b"b"], "Row 1 is bytes.*Decode"),
        (["a", 3], "Row 1 is 3"),
        ([["a"], ["b"]], "Row 0"),
        ({"a", "b"}, "in order"),
        (None, "in order"),
        ([], "no texts"),
        (pd.DataFrame({"a": ["x"], "b": ["y"]}), "2 columns"),
    ],
)
def test_bad_input(X, words):
    model = TextNB().fit(TEXTS, Y)
    for call in model.predict, lambda X: model.fit(X, [0, 1]), lambda X: model.partial_fit(X, [0, 1]):
        with pytest.raises(ValueError, match=words):
            call(X)
    assert model.class_count_.sum() == len(Y)


@pytest.mark.parametrize(
    "options",
    [
        {"tokens": "words"},
        {"tokens": str.upper},
        {"tokens": lambda text: [1]},
        {"ngram_range": (2, 1)},
        {"ngram_range": (1, 99)},
        {"weighting": "tf"},
        {"model": "gaussian"},
        {"alpha": "best"},
        {"alpha": -1},
        {"ngram_range": 2},
        {"alpha": 0, "model": "bernoulli"},
        {"calibrate": 1},
        {"class_prior": [1]},
        {"min_df": 0},
        {"min_df": 1.5},
        {"min_df": 10**6},
        {"stop_words": "english"},
        {"stop_words": ["a"], "tokens": "char"},
        {"lowercase": None},
    ],
)
def test_bad_parameters(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        TextNB(**options).fit(TEXTS, Y)


@pytest.mark.parametrize("model, loss", [("complement", 0.03), ("auto", 0.13)])
def test_copies_and_the_scale_of_the_weights_do_not_mislead_the_tuning(model, loss):
    make = functools.partial(TextNB, model=model)
    once = make().fit(TEXTS, Y)
    assert_allclose(make().fit(TEXTS, Y, 1e-4).predict_proba(NEW), once.predict_proba(NEW), atol=1e-6)
    thrice, (texts, y) = make().fit(TEXTS * 3, np.tile(Y, 3)), messages(900, seed=2)
    assert log_loss(y, thrice.predict_proba(texts)) < log_loss(y, once.predict_proba(texts)) + loss
    assert make().fit(["good film"] * 50 + ["bad film"] * 10, [1] * 50 + [0] * 10).predict_proba_one("bad")[0] > 0.9


@pytest.mark.parametrize("last", ["Ünheard", None, "w1 " * 30_000], ids=["text", "missing", "long"])
def test_a_short_list_is_read_as_a_long_one(last):
    model, texts = TextNB().fit(TEXTS, Y), (*NEW, last)
    for method in model.predict, model.predict_proba, model.predict_joint_log_proba:
        assert_array_equal(method(texts), method(texts * 30)[: len(texts)], strict=True)


def test_another_model_does_not_inherit_the_tuning():
    with pytest.raises(ValueError, match="are for model='complement'"):
        TextNB(model="complement").fit(TEXTS, Y).set_params(model="multinomial").partial_fit(TEXTS, Y)
    model = TextNB(model="multinomial", alpha=0, calibrate=False).fit(TEXTS, Y)
    assert model.set_params(model="bernoulli", alpha="auto").partial_fit(TEXTS, Y).alpha_ == 1


def test_stop_words_are_a_set():
    forms = ["w0", "w1"], ("w1", "w0"), {"w0", "w1"}, np.array(["w1", "w0", "w1"])
    merged = nbfast.merge(TextNB(alpha=1, calibrate=False, stop_words=words).fit(TEXTS, Y) for words in forms)
    assert merged.class_count_.sum() == 4 * len(Y)
    with pytest.raises(ValueError, match="'stop_words' parameter"):
        TextNB(stop_words=np.array("w0")).fit(TEXTS, Y)


def test_a_long_text_scores_the_same_after_any_other():
    words = np.array([f"w{number}" for number in range(200_000)])
    long, short = (" ".join(words[np.arange(size) ** 2 % 300]) for size in (200_000, 290))
    varied = " ".join(words)
    model = TextNB(weighting="count", alpha=1, calibrate=False).fit([short, varied], [0, 1])
    nbfast.set_num_threads(1)
    alone = model.predict_joint_log_proba([long])[0]
    for first in short, varied[:800_000]:
        assert_array_equal(model.predict_joint_log_proba([first, long])[1], alone)
