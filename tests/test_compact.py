"""`TextNB.compact`: a small model that answers nearly as the full one does, and cannot change."""

import io
import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from test_explain import assert_adds_up
from twins import messages

import nbfast
from nbfast import TextNB

TEXTS, Y = messages(1500)
NEW, NEW_Y = messages(300, seed=1)
OPTIONS = [
    {},
    {"ngram_range": (1, 3), "class_prior": [0.6, 0.4, 0]},
    {"ngram_range": (2, 2), "min_df": 2},
    {"tokens": "char", "ngram_range": (1, 4)},
    {"model": "multinomial"},
    {"model": "complement", "alpha": 1, "calibrate": False},
    {"model": "bernoulli"},
    {"weighting": "tfidf", "ngram_range": (1, 1)},
]


def saved(model):
    model.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_with_every_weight_it_answers_as_the_full_model(isa, options):
    full = TextNB(**options).fit(TEXTS * 2, np.tile(Y, 2))
    full = full if options.get("weighting") is None else TextNB(**options).fit([*TEXTS * 2, "once"], [*Y, *Y, 0])
    small = full.compact(10**7)
    assert np.abs(small.predict_proba(NEW) - full.predict_proba(NEW)).mean() < 0.005
    for copy in nbfast.load(io.BytesIO(saved(small))), pickle.loads(pickle.dumps(small)):
        assert_array_equal(copy.predict_proba([*NEW, ""]), small.predict_proba([*NEW, ""]))
    for text in *NEW[:3], "", "w12x unheard":
        assert_adds_up(small, text)


@pytest.mark.parametrize("most", [3000, 6000, 15_000])
def test_it_fills_its_size_with_the_best_weights(most):
    full = TextNB().fit(TEXTS, Y)
    small = full.compact(most)
    assert 0.98 * most < len(saved(small)) <= most
    assert small.score(NEW, NEW_Y) > full.score(NEW, NEW_Y) - 0.05
    assert len(saved(small.compact(most - 500))) <= most - 500


def test_without_a_size_it_keeps_so_many_features(monkeypatch):
    monkeypatch.setattr("nbfast._text.compact.USUAL_FEATURES", 100)
    assert TextNB().fit(TEXTS, Y).compact()._fitted_model().statistics.features == 100


@pytest.mark.parametrize("options", OPTIONS[:3] + OPTIONS[4:], ids=str)
def test_it_shows_no_word_that_only_one_text_had(options):
    full = TextNB(**options).fit([*TEXTS, "w1 w2 zorblaxquux w1"], [*Y, 0], np.full(len(Y) + 1, 1 if options else 5))
    data = saved(full.compact())
    assert not any(part in data for part in (b"zor", b"blax", b"uux"))


def test_it_serves_a_decision_and_keeps_assigned_labels():
    full = TextNB().fit(TEXTS, Y)
    full.classes_ = np.array(["a", "b", "c"])
    small = full.compact()
    decision = nbfast.load(io.BytesIO(saved(nbfast.Decision(small, thresholds={"a": 0.2}))))
    assert_array_equal(decision.predict(NEW) == "a", small.predict_proba(NEW)[:, 0] >= 0.2)
    assert small.predict_top(NEW, 2)[0].shape == (300, 2) and len(small.top_tokens("a")) == 10
    assert "<table" in small._repr_html_() and not hasattr(small, "feature_count_")


@pytest.mark.parametrize(
    "change",
    [
        lambda model: model.learn_one(TEXTS[0], 7),
        lambda model: model.partial_fit(TEXTS, Y),
        lambda model: model.unlearn_one(TEXTS[0], Y[0]),
        lambda model: model.decay(0.5),
        lambda model: nbfast.merge([TextNB().fit(TEXTS, Y), model]),
    ],
)
def test_it_refuses_to_change(change):
    small = TextNB().fit(TEXTS, Y).compact()
    before = saved(small)
    with pytest.raises(ValueError, match="compact model has no counts"):
        change(small)
    assert saved(small) == before and small.fit(TEXTS, Y).learn_one(TEXTS[0], 0).class_count_.sum() == 1501


def test_errors():
    with pytest.raises(ValueError, match="not fitted"):
        TextNB().compact()
    with pytest.raises(ValueError, match=r"at least 2,\d\d\d"):
        TextNB().fit(TEXTS, Y).compact(100)
    with pytest.raises(ValueError, match="max_bytes"):
        TextNB().fit(TEXTS, Y).compact("1 MB")
    with pytest.raises(ValueError, match="alpha=0"):
        TextNB(model="multinomial", alpha=0).fit(TEXTS, Y).compact()
    assert TextNB().fit(["one", "two", "six"], list("abb")).compact().predict_one("one") == "b"
