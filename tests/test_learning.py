"""Learning row by row, unlearning and decay, in the models that only count."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose
from test_explain import assert_adds_up
from twins import messages

import nbfast
from nbfast import GaussianNB, MixedNB, TextNB
from nbfast._storage.container import unpack

RNG = np.random.default_rng(0)
TEXTS, Y = messages(120)
Y = Y.tolist()
NUMBERS = RNG.normal(size=(120, 4)) + np.array(Y)[:, None] + [0, 0, 0, 1e6]
CODES = (RNG.integers(3, size=(120, 4)) + np.array(Y)[:, None] * [1, 0, 0, 1]).tolist()
DICTS = [
    {"a": a, "b": None if i % 7 == 3 else b, "colour": "rgbyw"[codes[0]], "flag": codes[1] > 0, "id": f"no. {i}"}
    | ({} if i % 5 == 4 else {"size": "SMLXZ"[codes[3]]})
    for i, ((a, b, *_), codes) in enumerate(zip(NUMBERS.tolist(), CODES, strict=True))
]
COUNTING = partial(TextNB, alpha=0.5, calibrate=False)
CASES = {
    "gaussian": (GaussianNB, list(NUMBERS)),
    "gaussian-lists": (partial(GaussianNB, var_smoothing=0.1), CODES),
    "multinomial": (nbfast.MultinomialNB, CODES),
    "complement": (nbfast.ComplementNB, CODES),
    "bernoulli": (nbfast.BernoulliNB, CODES),
    "categorical": (partial(nbfast.CategoricalNB, handle_unknown="ignore"), CODES),
    "mixed": (partial(MixedNB, columns={"id": "ignore"}), DICTS),
    "mixed-options": (partial(MixedNB, columns={"id": "ignore"}, alpha=0.3, prior_alpha=2, ddof=1), DICTS),
    "mixed-poisson": (partial(MixedNB, columns={0: "poisson", 1: "categorical"}), CODES),
    "text-complement": (COUNTING, TEXTS),
    "text-counts": (partial(COUNTING, model="multinomial", weighting="count", ngram_range=(2, 3)), TEXTS),
    "text-bernoulli": (partial(COUNTING, model="bernoulli", stop_words=["w0"]), TEXTS),
}
each_case = pytest.mark.parametrize("make, rows", CASES.values(), ids=CASES)


def assert_same_answers(model, expected, rows):
    for row in rows[:10]:  # first, as these come from any live copy
        assert model.predict_proba_one(row) == pytest.approx(expected.predict_proba_one(row), abs=1e-8)
        assert model.predict_one(row) == expected.predict_one(row)
    assert_allclose(model.predict_proba(rows), expected.predict_proba(rows), atol=1e-8)


@each_case
def test_row_by_row_equals_one_fit(isa, make, rows, tmp_path):
    model, weights = make(), np.linspace(0.5, 2, 120).tolist()
    for count, (row, label, weight) in enumerate(zip(rows, Y, weights, strict=True), 1):
        assert model.learn_one(row, label, weight) is model
        if count in (12, 13, 60, 120):
            assert_same_answers(model, make().fit(rows[:count], Y[:count], weights[:count]), rows[:count])
    model.learn_one(rows[0], Y[0]).save(tmp_path / "model")
    for other in nbfast.load(tmp_path / "model"), pickle.loads(pickle.dumps(model)), nbfast.merge([model]):
        assert_same_answers(other, model, rows)
    assert_adds_up(model.learn_one(rows[0], Y[0]), rows[1])


@each_case
def test_unlearning_equals_a_fit_on_the_rest(make, rows, tmp_path):
    weights = np.linspace(0.1, 3, 120)
    model = make().fit(rows, Y, weights).unlearn(rows[80:], Y[80:], weights[80:])
    for row in range(40, 80):
        model.unlearn_one(rows[row], Y[row], weights[row])
    model.save(tmp_path / "model")
    for other in model, nbfast.load(tmp_path / "model"):
        assert_same_answers(other, make().fit(rows[:40], Y[:40], weights[:40]), rows)


@each_case
def test_a_model_can_unlearn_everything_and_begin_again(make, rows, tmp_path):
    model = make().fit(rows, Y, 0.1)
    for row, label in zip(rows, Y, strict=True):
        model.unlearn_one(row, label, 0.1)
    assert not model.class_count_.any()
    model.save(tmp_path / "model")
    assert_same_answers(
        nbfast.load(tmp_path / "model").partial_fit(rows[:50], Y[:50]), make().fit(rows[:50], Y[:50]), rows
    )


@each_case
def test_decay_weighs_the_past(make, rows):
    model = make().fit(rows[:50], Y[:50]).learn_one(rows[50], Y[50]).learn_one(rows[51], Y[51]).decay(0.3)
    model.partial_fit(rows[52:], Y[52:])
    assert_same_answers(model, make().fit(rows, Y, np.repeat([0.3, 1], [52, 68])), rows)


@each_case
def test_a_refusal_changes_nothing(make, rows):
    model = make().fit(rows, Y).learn_one(rows[0], Y[0])
    before = model.predict_proba(rows)
    for refused in (
        lambda: model.learn_one(b"bytes", 9),
        lambda: model.learn_one(rows[0], "another type"),
        lambda: model.learn_one(rows[0], None),
        lambda: model.learn_one(rows[0], [1, 2]),
        lambda: model.learn_one(rows[0], 9, -1),
        lambda: model.learn_one(rows[0], Y[0], np.nan),
        lambda: model.unlearn_one(rows[0], 9),
        lambda: model.unlearn(rows[:2], Y[:2], [1, 1000]),
        lambda: model.decay(0),
        lambda: model.decay(1.5),
    ):
        with pytest.raises((ValueError, TypeError)):
            refused()
        assert_allclose(model.predict_proba(rows), before, atol=1e-12)


@each_case
def test_a_new_label_takes_its_place_among_the_classes(make, rows):
    model = make().fit(rows, Y).learn_one(rows[0], Y[0]).learn_one(rows[1], -1).learn_one(rows[2], -1)
    assert model.classes_.tolist() == [-1, 0, 1, 2]
    assert_same_answers(model, make().fit(rows + rows[:3], [*Y, Y[0], -1, -1]), rows)


@each_case
def test_copies_and_attributes_do_not_change_afterwards(make, rows):
    model = make().fit(rows, Y).learn_one(rows[0], Y[0]).learn_one(rows[0], Y[0])
    counts, other = model.class_count_, copy.copy(model)
    model.learn_one(rows[0], Y[0])
    assert counts.sum() == other.class_count_.sum() == model.class_count_.sum() - 1 == 122


@pytest.mark.parametrize("name", ["gaussian", "mixed", "text-complement"])
def test_threads_lose_no_row(name):
    make, rows = CASES[name]
    model = make().fit(rows, Y)

    def work(row):
        model.learn_one(rows[row], Y[row])
        model.predict_one(rows[0])
        if row % 10 == 0:
            answers = model.partial_fit(rows[:2], Y[:2]).unlearn(rows[:2], Y[:2]).predict_proba([rows[0]] * 500)
            assert (answers == answers[0]).all()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(120)))
    assert_same_answers(model, make().fit(rows, Y, 2), rows)


def test_a_parameter_that_is_set_counts_from_the_next_row_on():
    model = GaussianNB().fit(NUMBERS, Y).learn_one(NUMBERS[0], 0).learn_one(NUMBERS[0], 0)
    model.set_params(priors=[0.8, 0.1, 0.1]).learn_one(NUMBERS[0], 0).learn_one(NUMBERS[0], 0)
    expected = GaussianNB(priors=[0.8, 0.1, 0.1]).fit(NUMBERS[[*range(120), 0, 0, 0, 0]], Y + [0] * 4)
    assert_same_answers(model, expected, NUMBERS)


def test_a_live_table_reads_untidy_rows_as_a_fit_does():
    make, extra = CASES["mixed"][0], [{"a": "1.5"}, {"colour": "R"}, {"colour": "new"}, {"more": 1}, {"a": 1e60}, {}]
    model, rows = make().fit(DICTS, Y).learn_one(DICTS[0], 0), [*DICTS, DICTS[0]]
    with pytest.raises(ValueError, match="'a'"):
        model.learn_one(DICTS[0], 0, 0).predict_one({"b": 1.0})
    for change in extra:
        rows += [DICTS[0] | change, DICTS[1]]
        model.learn_one(rows[-2], 0).learn_one(rows[-1], 0)
        assert_same_answers(model, make().fit(rows, Y + [0] * (len(rows) - 120)), rows[::-1])


def test_rows_of_any_container_need_no_names():
    frame = pd.DataFrame(np.float32(CODES), columns=list("abcd"))
    model = GaussianNB().fit(frame, Y).learn_one(frame.iloc[0], 0).learn_one(np.float32(CODES[0]), 0)
    assert model.theta_.dtype == np.float32
    assert model.learn_one(CODES[0], 0).learn_one(sp.csr_matrix(CODES[0]), 0).class_count_.sum() == 124


@pytest.mark.parametrize("value", [0.0, 1 / 3, 1.7e9 + 0.25])
def test_unlearning_leaves_a_constant_column_without_a_voice(value):
    rows = np.c_[NUMBERS[:, 0], np.where(np.arange(120) < 100, value, value + NUMBERS[:, 1])]
    model = MixedNB().fit(rows, Y)
    for row in range(100, 120):
        model.unlearn_one(rows[row], Y[row])
    assert_same_answers(model, MixedNB().fit(rows[:100], Y[:100]), rows)


@pytest.mark.parametrize(
    "model, row",
    [
        (GaussianNB().fit([[1.0], [2.0], [3.0]], [0, 0, 0]), [50.0]),
        (nbfast.BernoulliNB().fit([[1], [1]], [0, 0]), [0]),
        (nbfast.CategoricalNB().fit([[0], [1]], [0, 0]), [2]),
        (MixedNB().fit([{"a": "x"}, {"a": "y"}], [0, 0]), {"a": "z"}),
        (MixedNB().fit([{"a": "x"}, {"a": "y"}], [0, 0]), {"a": None}),
        (COUNTING().fit(["a b", "b c"], [0, 0]), "a c"),
        (COUNTING(model="bernoulli").fit(["a b", "b c"], [0, 0]), "a"),
    ],
)
def test_what_was_never_learnt_cannot_be_unlearnt(model, row):
    with pytest.raises(ValueError, match="not learnt"):
        model.unlearn_one(row, 0)


@pytest.mark.parametrize("make, row", [(TextNB, "hello"), (COUNTING, "hello"), (MixedNB, {"a": 1})])
def test_a_model_without_rows_answers_evenly_and_takes_more_classes(make, row):
    model = make().partial_fit([], [], classes={"ham", "spam"})
    assert model.predict_proba_one(row) == {"ham": 0.5, "spam": 0.5}
    assert model.partial_fit([row], ["eggs"], ["spam", "ham", "eggs"]).predict_one(row) == "eggs"
    with pytest.raises(ValueError, match="not the same"):
        model.partial_fit([row], ["eggs"], ["eggs", "toast"])


def test_an_unlearnt_text_leaves_no_trace(tmp_path):
    model = COUNTING().fit(TEXTS, Y)
    model.save(tmp_path / "before")
    model.learn_one("w1 zorblax quux", 0).unlearn_one("w1 zorblax quux", 0).save(tmp_path / "after")
    np.testing.assert_equal(*(unpack((tmp_path / name).read_bytes()) for name in ("before", "after")))
    assert b"zorblax" not in pickle.dumps(model) + model._state.live.learner.vocabulary.export()[0].tobytes()


@pytest.mark.parametrize("make", [TextNB, COUNTING])
def test_a_drifting_stream_stays_small(make):
    window, fading = make(), make()
    texts = [f"word{i} word{i + 1} word{i + 2} common" for i in range(4000)]
    for i, text in enumerate(texts):
        window.learn_one(text, i % 2)
        fading.learn_one(text, i % 2)
        if i >= 10:
            window.unlearn_one(texts[i - 10], i % 2)
        if i % 50 == 0:
            fading.decay(0.001)
    assert window._state.live.family.size < 1500
    assert len(window.vocabulary_) == 34
    assert len(fading.vocabulary_) < 700


@pytest.mark.parametrize("name", ["gaussian", "complement", "mixed", "text-complement"])
@pytest.mark.parametrize("heavy, light", [(1, 2e-7), (1, 3.3e-6), (1e6, 0.3), (2e9, 1)])
def test_a_light_row_can_be_unlearnt_after_a_heavy_one(name, heavy, light):
    make, rows = CASES[name]
    model = make().fit(rows, Y).learn_one(rows[0], 9, light).learn_one(rows[0], 9, heavy)
    model.unlearn_one(rows[0], 9, heavy).unlearn_one(rows[0], 9, light)
    assert model.class_count_[-1] == model.predict_proba_one(rows[0])[9] == 0


def test_a_whole_float_joins_integer_classes_as_an_integer():
    assert GaussianNB().fit(NUMBERS, Y).learn_one(NUMBERS[0], 7.0).classes_.dtype.kind == "i"


@each_case
def test_unlearning_no_rows_changes_nothing(make, rows):
    assert make().fit(rows, Y).unlearn([], []).class_count_.sum() == 120
