"""TextNB's default model, against a plain NumPy twin that keeps dense tables."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax
from sklearn.metrics import log_loss
from test_explain import assert_adds_up
from twins import messages

import nbfast
from nbfast import TextNB

TEXTS, Y = messages(300)
NEW, NEW_Y = messages(300, seed=1)


class Twin:
    def __init__(self, classes, least=1, most=2):
        self.orders, self.counts, self.errors = range(least, most + 1), {}, {}
        self.texts, self.totals, self.recent = np.zeros((3, classes))
        self.theta, self.curvature = np.array([2.4, 1.4, 2, 2]), np.eye(4)
        self.missed = self.recent_misses = self.prior_misses = 0.0

    def features(self, text):
        words = text.split()
        return {tuple(words[i : i + n]) for n in self.orders for i in range(len(words) - n + 1)}

    def terms(self, features):
        terms, shares = np.zeros((4, len(self.texts))), np.maximum(self.totals / max(self.totals.sum(), 1), 1e-300)
        for feature in features & self.counts.keys():
            counts, is_long = self.counts[feature], int(len(feature) > self.orders[0])
            specificity = np.sqrt(counts @ counts) / (counts.sum() + 1)
            terms[is_long] += specificity * np.log1p(counts / (2 * shares))
            terms[2 + is_long] += specificity * self.errors[feature] / np.sqrt(counts.sum() + 1)
        return terms / np.sqrt(max(len(features), 1))

    def learn(self, text, label):
        features, truth = self.features(text), np.arange(len(self.texts)) == label
        prior, recent = self.texts / (self.texts.sum() or 1), self.recent / (self.recent.sum() or 1)
        run = max(0, 1 - self.recent_misses / self.prior_misses) if self.prior_misses else 0
        terms = self.terms(features)
        chances = ((1 - run) * prior + run * recent) * softmax(self.theta @ terms)
        chances /= chances.sum() or 1
        private = sum(np.array_equal(self.counts[feature] > 0, truth) for feature in features & self.counts.keys())
        is_copy = len(features) >= 6 and private >= max(0.1 * len(features), 1.5 * len(features - self.counts.keys()))
        if self.texts[label] and not is_copy:
            centred = terms - (terms @ chances)[:, None]
            self.curvature += (centred * chances) @ centred.T
            self.theta = np.maximum(self.theta + np.linalg.solve(self.curvature, centred[:, label]), 0)
        for feature in features:
            self.counts[feature] = self.counts.get(feature, 0) + truth
            errors = (truth - chances) * 6 / np.sqrt(len(features))
            self.errors[feature] = self.errors.get(feature, 0) + errors * (self.counts[feature] > 0)
        self.missed += 1 - recent[label]
        self.recent_misses = 0.98 * self.recent_misses + 1 - recent[label]
        self.prior_misses = 0.98 * self.prior_misses + 1 - prior[label]
        self.texts, self.totals = self.texts + truth, self.totals + truth * len(features)
        self.recent = 0.9 * self.recent + truth

    def predict_proba(self, texts):
        prior, counts_only = self.texts / self.texts.sum(), np.array([2.4, 1.4, 0, 0])
        disorder = self.missed / (self.texts.sum() * (1 - prior @ prior) + 10)
        theta = counts_only + np.clip((disorder - 0.4) / 0.6, 0, 1) * (self.theta - counts_only)
        return [softmax(np.log(prior) + theta @ self.terms(self.features(text))) for text in texts]


@pytest.mark.parametrize("ngram_range", [(1, 2), (1, 1), (2, 4)])
@pytest.mark.parametrize("order", [np.arange(300), np.argsort(Y, kind="stable")], ids=["mixed", "sorted"])
def test_a_stream_equals_the_twin(isa, ngram_range, order, tmp_path):
    model, twin = TextNB(tokens="sklearn", ngram_range=ngram_range), Twin(3, *ngram_range)
    for count, row in enumerate(order):
        text = " ".join(word for word in TEXTS[row].lower().split() if word.isalnum() and len(word) > 1)
        model.learn_one(text, Y[row])
        twin.learn(text, Y[row])
        if count == 150:
            model.save(tmp_path / "model")
            model = nbfast.load(tmp_path / "model")
    texts = [" ".join(word for word in text.lower().split() if word.isalnum() and len(word) > 1) for text in NEW[:20]]
    texts += ["", "unheard of w1 unheard of", " ".join(f"w{i} new{i}" for i in range(700))]
    assert_allclose(
        [list(model.predict_proba_one(text).values()) for text in texts], twin.predict_proba(texts), atol=1e-5
    )
    assert_allclose(nbfast.merge([model]).predict_proba(texts), twin.predict_proba(texts), atol=1e-5)


@pytest.mark.parametrize("options", [{}, {"min_df": 3}, {"ngram_range": (2, 3)}, {"class_prior": [0.2, 0.3, 0.5]}])
def test_explanations_add_up(options):
    model = TextNB(stop_words=["w0"], **options).fit(TEXTS, Y)
    for text in *NEW[:5], "", "unheard of", f"{NEW[0]} unheard of {NEW[0]}":
        assert_adds_up(model, text)


@pytest.mark.parametrize("option", [{"alpha": "auto"}, {"weighting": "binary"}, {"calibrate": True}])
def test_an_option_that_describes_the_default_model_keeps_it(option):
    assert_allclose(TextNB(**option).fit(TEXTS, Y).predict_proba(NEW), TextNB().fit(TEXTS, Y).predict_proba(NEW))


@pytest.mark.parametrize("option", [{"alpha": 0.5}, {"calibrate": False}])
def test_any_other_selects_the_complement_model(option):
    assert_allclose(
        TextNB(**option).fit(TEXTS, Y).predict_proba(NEW),
        TextNB(model="complement", **option).fit(TEXTS, Y).predict_proba(NEW),
    )
    with pytest.raises(ValueError, match="only counts"):
        TextNB().fit(TEXTS, Y).set_params(**option).learn_one(TEXTS[0], Y[0])


def test_it_has_no_smoothing():
    model = TextNB().fit(TEXTS, Y)
    assert not any(hasattr(model, name) for name in ("alpha_", "temperature_", "feature_log_prob_"))
    assert model.feature_count_.shape == (3, len(model.vocabulary_)) == (3, len(model.feature_importances_))


def test_merged_shards_come_close_to_a_fit():
    shards = [TextNB().fit(TEXTS[i::3], Y[i::3], 10.0**i) for i in (0, 0, 1)]
    assert nbfast.merge(shards).class_count_.sum() == 1200
    merged, whole = nbfast.merge(TextNB().fit(TEXTS[i::2], Y[i::2]) for i in range(2)), TextNB().fit(TEXTS, Y)
    assert log_loss(NEW_Y, merged.predict_proba(NEW)) < 1.2 * log_loss(NEW_Y, whole.predict_proba(NEW))


def test_unlearning_the_latest_texts_takes_back_their_errors_even_after_a_save(tmp_path):
    model = TextNB().fit(TEXTS, Y)
    before = model.predict_proba(NEW)
    model.learn_one(NEW[0], (NEW_Y[0] + 1) % 3).learn_one(NEW[1], NEW_Y[1]).save(tmp_path / "model")
    model = nbfast.load(tmp_path / "model").unlearn(NEW[:2], [(NEW_Y[0] + 1) % 3, NEW_Y[1]])
    assert_allclose(model.predict_proba(NEW), before, atol=2e-3)


@pytest.mark.parametrize("weight", [1, 10, 100])
def test_a_wrong_label_that_is_taken_back_at_once_leaves_the_answers(weight):
    model, wrong = TextNB().fit(TEXTS, Y), (Y[0] + 1) % 3
    before = model.predict_proba(NEW)
    model.learn_one(TEXTS[0], wrong, weight).unlearn_one(TEXTS[0], wrong, weight)
    assert_allclose(model.predict_proba(NEW), before, atol=1e-4)


def test_a_huge_weight_gives_a_model_that_loads_or_is_refused(tmp_path):
    model = TextNB().fit(TEXTS, Y).learn_one(TEXTS[0], 1, 1e40)
    with pytest.raises(ValueError, match="too large"):
        model.learn_one(TEXTS[0], 1, 1e90)
    model.save(tmp_path / "model")
    assert np.isfinite(nbfast.load(tmp_path / "model").predict_proba(NEW)).all()


def test_unlearning_old_texts_does_not_overshoot():
    wrong = [f"{text} oops" for text, label in zip(TEXTS, Y, strict=True) if label == 0][:60]
    model = TextNB().fit(TEXTS + wrong, [*Y, *[1] * 60]).unlearn(wrong, [1] * 60)
    assert log_loss(NEW_Y, model.predict_proba(NEW)) < 1.15 * log_loss(NEW_Y, TextNB().fit(TEXTS, Y).predict_proba(NEW))
    assert "oops" not in model.vocabulary_


@pytest.mark.parametrize("options", [{}, {"alpha": 1, "calibrate": False, "model": "multinomial"}])
def test_ten_thousand_classes_take_little_room(options, tmp_path):
    texts, labels = [f"item{i} brand{i} of shop{i % 50}" for i in range(10_000)] * 3, list(range(10_000)) * 3
    TextNB(**options).fit(texts, labels).save(tmp_path / "model")
    model = nbfast.load(tmp_path / "model")
    assert model.predict(texts[:50]).tolist() == labels[:50]
    assert_adds_up(model, texts[7])
    assert (tmp_path / "model").stat().st_size < 5e6


@pytest.mark.parametrize("model", ["auto", "multinomial", "complement", "bernoulli"])
def test_cells_score_as_a_dense_table_does(isa, model, monkeypatch):
    dense = TextNB(model=model).fit(TEXTS, Y)
    monkeypatch.setattr("nbfast._text.plan.MOST_DENSE_WEIGHTS", 0)
    sparse = TextNB(model=model).fit(TEXTS, Y)
    first = sparse.predict_joint_log_proba(NEW[:1])
    assert_allclose(sparse.predict_proba(NEW * 10), dense.predict_proba(NEW * 10), atol=1e-10)
    assert_allclose(first, dense.predict_joint_log_proba(NEW[:1]), rtol=1e-10)
    assert (sparse.predict_joint_log_proba(NEW[:1]) == first).all()  # by now from weights that were kept
