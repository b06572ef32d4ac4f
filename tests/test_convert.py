"""In and out of scikit-learn."""

import numpy as np
import pandas as pd
import pytest
import twins
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import naive_bayes
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer, TfidfTransformer, TfidfVectorizer
from sklearn.naive_bayes import BernoulliNB, ComplementNB, GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline

import nbfast

X, Y = twins.sample(200, 5, 3)
FRAME = pd.DataFrame(X, columns=list("abcde"))
TEXTS, TEXT_Y = twins.messages(200)
TEXTS = [f"The {text.replace('w1', 'É1')}" for text in TEXTS]
NEW = [*TEXTS[:20], *twins.messages(30, seed=1)[0], ""]


@pytest.mark.parametrize("kind", twins.FIVE)
def test_there_and_back_and_learning_on(kind):
    theirs = getattr(naive_bayes, kind.__name__)().fit(FRAME, Y)
    ours = nbfast.from_sklearn(theirs)
    back = ours.to_sklearn()
    assert (type(ours), type(back), sorted(vars(back))) == (kind, type(theirs), sorted(vars(theirs)))
    for model in ours, back:
        assert_allclose(model.predict_proba(FRAME), theirs.predict_proba(FRAME), atol=1e-12)
        model.partial_fit(FRAME, Y)
        assert_allclose(model.predict_proba(FRAME), kind().fit(FRAME, Y, 2).predict_proba(FRAME), atol=1e-8)


def test_what_it_predicts_with_comes_along():
    streamed = GaussianNB(var_smoothing=0.1).partial_fit(X[:100], Y[:100], [0, 1, 2]).partial_fit(3 * X[100:], Y[100:])
    edited = MultinomialNB().fit(X, Y)
    edited.class_log_prior_[0] = -9
    for theirs in streamed, edited, BernoulliNB().fit(X, Y).set_params(alpha=50, binarize=2):
        assert_allclose(nbfast.from_sklearn(theirs).predict_proba(X), theirs.predict_proba(X), atol=1e-12)


@pytest.mark.parametrize(
    "steps",
    [
        [CountVectorizer(stop_words="english", ngram_range=(1, 2)), MultinomialNB(fit_prior=False)],
        [
            CountVectorizer(stop_words=["The"], max_features=30, ngram_range=(2, 3), binary=True),
            ComplementNB(alpha=0.1),
        ],
        [CountVectorizer(vocabulary=["w3", "É1", "é1 w3", "a b c", "x"], lowercase=False), MultinomialNB()],
        [CountVectorizer(analyzer="char", ngram_range=(2, 3), max_df=0.5), BernoulliNB(class_prior=[1, 2, 3])],
        [CountVectorizer(binary=True), BernoulliNB(binarize=None)],
        [CountVectorizer(dtype=bool), MultinomialNB()],
        [TfidfVectorizer(), MultinomialNB()],
        [TfidfVectorizer(sublinear_tf=True, smooth_idf=False, norm="l1", min_df=3), ComplementNB()],
        [TfidfVectorizer(use_idf=False, binary=True), MultinomialNB()],
        [TfidfVectorizer(), BernoulliNB()],
        [CountVectorizer(), TfidfTransformer(norm=None), MultinomialNB()],
    ],
)
@pytest.mark.filterwarnings("ignore:Your stop_words")
def test_text_pipelines(steps, tmp_path):
    theirs = make_pipeline(*steps).fit(TEXTS, TEXT_Y)
    nbfast.from_sklearn(theirs).save(tmp_path / "model")
    ours = nbfast.load(tmp_path / "model")
    assert_allclose(ours.predict_proba(NEW), theirs.predict_proba(NEW), atol=1e-11)
    assert set(ours.vocabulary_) == set(steps[0].vocabulary_)
    why, chances = ours.explain(NEW[0]), np.sort(theirs.predict_log_proba(NEW[:1])[0])
    assert why.log_odds == pytest.approx(chances[-1] - chances[-2])


@pytest.mark.parametrize(
    "steps, words",
    [
        ([CountVectorizer(strip_accents="ascii"), MultinomialNB()], "strip_accents"),
        ([CountVectorizer(token_pattern=r"\S+"), MultinomialNB()], "token_pattern"),
        ([CountVectorizer(analyzer="char_wb"), MultinomialNB()], "analyzer"),
        ([CountVectorizer(tokenizer=str.split, token_pattern=None), MultinomialNB()], "tokenizer"),
        ([CountVectorizer(dtype=np.int8), MultinomialNB()], "dtype"),
        ([CountVectorizer(), ComplementNB(norm=True)], "norm"),
        ([CountVectorizer(), BernoulliNB(binarize=1)], "binarize"),
        ([HashingVectorizer(alternate_sign=False, n_features=9), MultinomialNB()], "HashingVectorizer"),
    ],
)
def test_what_cannot_be_reproduced(steps, words):
    with pytest.raises(ValueError, match=words):
        nbfast.from_sklearn(make_pipeline(*steps).fit(TEXTS, TEXT_Y))


def test_a_complement_pipeline_is_not_taken_for_an_edited_one():
    theirs = make_pipeline(CountVectorizer(), ComplementNB(alpha=1e-4)).fit(TEXTS * 50, np.tile(TEXT_Y, 50))
    assert_allclose(nbfast.from_sklearn(theirs).predict_proba(NEW), theirs.predict_proba(NEW), atol=1e-8)
    theirs[-1].feature_log_prob_[0, 0] += 1e-3
    with pytest.raises(ValueError, match="edited"):
        nbfast.from_sklearn(theirs)


@pytest.mark.parametrize("change", [{"norm": "l1"}, {"use_idf": False}, {"sublinear_tf": True}])
@pytest.mark.parametrize("steps", [lambda: [TfidfVectorizer()], lambda: [CountVectorizer(), TfidfTransformer()]])
def test_options_that_were_set_after_the_fit(change, steps):
    theirs = make_pipeline(*steps(), MultinomialNB()).fit(TEXTS, TEXT_Y)
    theirs[-2].set_params(**change)
    assert_allclose(nbfast.from_sklearn(theirs).predict_proba(NEW), theirs.predict_proba(NEW), atol=1e-11)


@pytest.mark.filterwarnings("ignore:divide by zero")
def test_a_word_with_an_infinite_idf_has_no_weight(tmp_path):
    vectorizer = TfidfVectorizer(vocabulary=["w2", "w3", "never"], smooth_idf=False)
    theirs = make_pipeline(vectorizer, MultinomialNB()).fit(TEXTS, TEXT_Y)
    nbfast.from_sklearn(theirs).save(tmp_path / "model")
    ours = nbfast.load(tmp_path / "model")
    assert_allclose(ours.predict_proba(["w2 never w3", "never"]), theirs.predict_proba(["w2 w3", ""]))
    assert ours.explain("never").contributions == {"never": 0}


@pytest.mark.filterwarnings("ignore:Your stop_words")
def test_stop_words_that_scikit_learn_never_matches():
    texts = [f"don't you're {text}" for text in TEXTS[:50]]
    theirs = make_pipeline(CountVectorizer(stop_words=["don't", "you're"]), MultinomialNB()).fit(texts, TEXT_Y[:50])
    assert_allclose(nbfast.from_sklearn(theirs).predict_proba(texts), theirs.predict_proba(texts))


def test_other_refusals():
    with pytest.raises(NotFittedError):
        nbfast.from_sklearn(GaussianNB())
    with pytest.raises(ValueError, match="not one of"):
        nbfast.from_sklearn(CountVectorizer())
    with pytest.raises(ValueError, match="handle_unknown"):
        nbfast.CategoricalNB(handle_unknown="ignore").fit(X, Y).to_sklearn()


def test_onnx_export():
    skl2onnx = pytest.importorskip("skl2onnx", exc_type=ImportError)  # it lags behind scikit-learn's releases
    onnxruntime = pytest.importorskip("onnxruntime")
    model, rows = nbfast.GaussianNB().fit(X, Y), X.astype(np.float32)
    exported = skl2onnx.to_onnx(model.to_sklearn(), rows[:1], options={"zipmap": False}, target_opset=17)
    labels, chances = onnxruntime.InferenceSession(exported.SerializeToString()).run(None, {"X": rows})
    assert_array_equal(labels, model.predict(rows))
    assert_allclose(chances, model.predict_proba(rows), atol=1e-4)


def test_a_weighted_bernoulli_model_can_be_saved(tmp_path):
    rng = np.random.default_rng(0)
    theirs = BernoulliNB().fit(np.ones((3000, 2)), rng.integers(2, size=3000), rng.random(3000))
    theirs.feature_count_[0, 0] = np.nextafter(theirs.class_count_[0], np.inf)
    nbfast.from_sklearn(theirs).save(tmp_path / "model")
    assert_allclose(nbfast.load(tmp_path / "model").predict_proba([[1, 0]]), theirs.predict_proba([[1, 0]]))
