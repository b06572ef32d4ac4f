"""TextNB's default model, against a plain NumPy twin that keeps dense tables."""

import io
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax
from sklearn.metrics import log_loss
from stored import FOLDER
from test_explain import assert_adds_up
from twins import messages

import nbfast
from nbfast import TextNB

TEXTS, Y = messages(300)
NEW, NEW_Y = messages(300, seed=1)


class Twin:
    def __init__(self, classes, least=1, most=2):
        self.orders, self.counts, self.errors = range(least, most + 1), {}, {}
        self.texts, self.totals, self.recent, self.arrivals = np.zeros((4, classes))
        self.theta, self.curvature = np.array([2.4, 1.4, 0.8, 2, 2, 1.2]), np.eye(6)
        self.missed = self.doubt = self.usual_doubt = 0.0

    def features(self, text):
        """The n-grams as tuples, and the pieces as strings."""
        words = text.split()
        ngrams = {tuple(words[i : i + n]) for n in self.orders for i in range(len(words) - n + 1)}
        lengths = [] if self.orders[0] > 1 or len({*words}) > 64 else [4] if len({*words}) > 3 else [3, 4]
        marked = [(f"<{word}>", n) for word in {*words} for n in lengths if n - 2 < len(word) <= 48]
        return ngrams, [piece for word, n in marked for piece in {word[i : i + n] for i in range(len(word) - n + 1)}]

    def terms(self, ngrams, pieces):
        terms, shares = np.zeros((6, len(self.texts))), np.maximum(self.totals / max(self.totals.sum(), 1), 1e-300)
        for feature in filter(self.counts.__contains__, [*ngrams, *pieces]):
            counts, group = self.counts[feature], 2 if type(feature) is str else int(len(feature) > self.orders[0])
            specificity = np.sqrt(counts @ counts) / (counts.sum() + 1)
            terms[group] += specificity * np.log1p(counts / (2 * shares))
            terms[3 + group] += specificity * self.errors[feature] / np.sqrt(counts.sum() + 1)
        return terms / np.sqrt(max(len(ngrams), 1))

    def damping(self, chance, share, recent):
        excess = max(0, self.doubt - self.usual_doubt)
        drawn = (self.doubt + 0.001) * share / ((self.doubt + 0.001) * share + (1 - self.doubt) * chance)
        self.doubt = min(0.95, self.doubt + 0.05 * (drawn - self.doubt))
        self.usual_doubt += (drawn - self.usual_doubt) / (self.texts.sum() + 1)
        belief = (1 - excess) * chance / ((1 - excess) * chance + excess * share)
        return belief * min(1, 1.2 * (1.05 - recent) / (1.05 - share)) ** 4

    def learn(self, text, label):
        (ngrams, pieces), truth, total = self.features(text), np.arange(len(self.texts)) == label, self.texts.sum()
        prior, recent = self.texts / (total or 1), self.recent[label] / (self.recent.sum() or 1)
        terms = self.terms(ngrams, pieces)
        chances = prior * softmax(self.theta @ terms)
        chances /= chances.sum() or 1
        private = sum(np.array_equal(self.counts[feature] > 0, truth) for feature in ngrams & self.counts.keys())
        is_copy = len(ngrams) >= 6 and private >= max(0.1 * len(ngrams), 1.5 * len(ngrams - self.counts.keys()))
        damping = self.damping(chances[label], prior[label], recent) if self.texts[label] else 1
        if self.texts[label] and not is_copy:
            centred = terms - (terms @ chances)[:, None]
            self.curvature += damping * (centred * chances) @ centred.T
            self.theta = np.maximum(self.theta + np.linalg.solve(self.curvature, damping * centred[:, label]), 0)
        errors = (truth - chances) * 6 / np.sqrt(max(len(ngrams), 1)) * (damping if self.texts[label] >= 20 else 1)
        for feature in [*ngrams, *pieces]:
            self.counts[feature] = self.counts.get(feature, 0) + truth
            self.errors[feature] = self.errors.get(feature, 0) + errors * (self.counts[feature] > 0)
        self.missed += 1 - recent
        self.arrivals *= total / (total + 1)
        self.arrivals[label] += ((total + 0.5) / (total + 1) - self.arrivals[label]) / (self.texts[label] + 1)
        self.texts, self.totals = self.texts + truth, self.totals + truth * (len(ngrams) + len(pieces))
        self.recent = 0.95 * self.recent + truth

    def predict_proba(self, texts):
        prior, counts_only = self.texts / self.texts.sum(), np.array([2.4, 1.4, 0.8, 0, 0, 0])
        disorder = self.missed / (self.texts.sum() * (1 - prior @ prior) + 10)
        sortedness = 12 * prior @ (self.arrivals - prior @ self.arrivals) ** 2 - (len(prior) - 1) / self.texts.sum()
        trust = np.clip(min((disorder - 0.4) / 0.6, (0.7 - sortedness) / 0.3), 0, 1)
        theta = counts_only + trust * (self.theta - counts_only)
        return [softmax(np.log(prior) + theta @ self.terms(*self.features(text))) for text in texts]


def plain_words(text, number):
    """Words of one to four bytes a character, in texts of all three lengths that pieces tell apart."""
    words = [word.replace("w", "wöक𐐨"[len(word) % 4] * 3) for word in text.lower().split() if word.isalnum()]
    return " ".join(words[:2] if number % 5 == 0 else words + [f"x{i}" for i in range(70) if number % 11 == 0])


@pytest.mark.parametrize("ngram_range", [(1, 2), (1, 1), (2, 4)])
@pytest.mark.parametrize("run", [1, 8, 300], ids=["mixed", "runs", "sorted"])
def test_a_stream_equals_the_twin(isa, ngram_range, run, tmp_path):
    order = np.lexsort([Y, np.arange(300) // (3 * run)])
    model, twin = TextNB(ngram_range=ngram_range), Twin(3, *ngram_range)
    for count, row in enumerate(order):
        text = plain_words(TEXTS[row], row)
        model.learn_one(text, Y[row])
        twin.learn(text, Y[row])
        if count == 150:
            model.save(tmp_path / "model")
            model = nbfast.load(tmp_path / "model")
    texts = [plain_words(text, number) for number, text in enumerate(NEW[:20])]
    texts += ["", "unheard of www1 unheard of", "ककक12ककक12", "कक" * 30, " ".join(f"w{i} new{i}" for i in range(700))]
    assert_allclose(
        [list(model.predict_proba_one(text).values()) for text in texts], twin.predict_proba(texts), atol=1e-5
    )
    assert_allclose(nbfast.merge([model]).predict_proba(texts), twin.predict_proba(texts), atol=1e-5)


@pytest.mark.parametrize("options", [{}, {"min_df": 3}, {"ngram_range": (2, 3)}, {"class_prior": [0.2, 0.3, 0.5]}])
def test_explanations_add_up(options):
    model = TextNB(stop_words=["w0"], **options).fit(TEXTS, Y)
    for text in *NEW[:5], "", "unheard of", f"{NEW[0]} unheard of {NEW[0]}", "w100s", "w123456 w1 w10x":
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


@pytest.mark.parametrize("weight", [1, 10, 100])
def test_a_wrong_label_that_is_taken_back_leaves_the_counts_and_little_else(weight):
    model, wrong = TextNB().fit(TEXTS, Y), (Y[0] + 1) % 3
    before, counts, features = model.predict_proba(NEW), model.feature_count_, model._fitted_model().statistics.features
    model.learn_one(f"{TEXTS[0]} banana bandana", wrong, weight).unlearn_one(
        f"{TEXTS[0]} banana bandana", wrong, weight
    )
    assert_allclose(model.feature_count_, counts)
    assert model._fitted_model().statistics.features == features
    assert log_loss(NEW_Y, model.predict_proba(NEW)) < 1.15 * log_loss(NEW_Y, before)


def test_a_burst_of_wrong_labels_does_little_more_harm_than_in_a_fit():
    texts, y = messages(3000)
    y[2800:] = 0
    model = TextNB().fit(texts[:2800], y[:2800])
    for text in texts[2800:]:
        model.learn_one(text, 0)
    assert model.score(NEW, NEW_Y) > TextNB().fit(texts, y).score(NEW, NEW_Y) - 0.04


@pytest.mark.parametrize("first", [100, 0.001])
def test_one_weight_sets_no_scale(first):
    texts, y = messages(2000)
    model = TextNB().learn_one(texts[0], y[0], first)
    for text, label in zip(texts[1:], y[1:], strict=True):
        model.learn_one(text, label)
    assert log_loss(NEW_Y, model.predict_proba(NEW)) < 1.3 * log_loss(NEW_Y, TextNB().fit(texts, y).predict_proba(NEW))


def test_rows_that_outweigh_a_fit_leave_a_usable_model():
    model = TextNB().fit(TEXTS, Y, 1e-4).partial_fit(*messages(1000, seed=2))
    assert log_loss(NEW_Y, model.predict_proba(NEW)) < 1.3 * log_loss(NEW_Y, TextNB().fit(TEXTS, Y).predict_proba(NEW))


def test_new_words_are_read_and_explained_by_their_pieces():
    model = TextNB().fit(["refund requested", "refund please", "shipping delayed", "shipping please"], list("aabb"))
    texts = ["refunds zzz", "reshipping refund refunds", "zzz"] * 2000
    for _ in "fixed", "live":
        many = model.explain_many(texts)
        assert many.top(1)[0][:3, 0].tolist() == ["refunds", "refund", None] and many[5997] == many[0]
        assert many[0].skipped == ["zzz"] and many[1].contributions["reshipping"] < 0
        assert pickle.loads(pickle.dumps(many))[1].contributions == assert_adds_up(model, texts[1]).contributions
        model.learn_one("please", "a")
    assert {*model.vocabulary_} >= {*model.top_tokens("a", 100)} and len(model.vocabulary_) == 9


def test_a_released_model_gains_no_pieces():
    model = nbfast.load(FOLDER / "v2-text-corrected.nbfast").learn_one("refund requested", "x")
    assert model.explain("refunds").skipped == ["refunds"]


def test_the_file_keeps_no_record_of_each_text():
    sizes = []
    for copies in 3, 30:
        TextNB().fit(TEXTS * copies, np.tile(Y, copies)).save(file := io.BytesIO())
        sizes.append(file.tell())
    assert sizes[1] < 1.2 * sizes[0]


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
