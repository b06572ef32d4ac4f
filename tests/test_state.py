"""A change happens whole or not at all, beside other threads, interrupts and forks."""

import io
import pickle
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import numpy as np
import pytest
import sklearn
from cases import CASES, LABELS, fitted
from numpy.testing import assert_allclose, assert_array_equal
from test_any_order import interrupted
from test_runtime import posix_only
from twins import messages

import nbfast
from nbfast import BernoulliNB, CategoricalNB, Decision, GaussianNB, MixedNB, TextNB
from nbfast._estimators import text_updates
from nbfast._model.live_text import LiveText
from nbfast._serving.scorers import scorer_for

TEXTS, Y = messages(120)


def reloaded(model):
    model.save(file := io.BytesIO())
    return nbfast.load(io.BytesIO(file.getvalue()))


def peak_bytes(call):
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    "kind, change",
    [(BernoulliNB, {"binarize": 0.0}), (CategoricalNB, {"handle_unknown": "ignore"}), (GaussianNB, {"priors": None})],
)
def test_setting_a_parameter_loses_no_row(kind, change):
    model, interval = kind().fit([[0], [1]], [0, 1]), sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(1) as pool:
            learning = pool.submit(lambda: [model.learn_one([1], 0) for _ in range(3000)])
            while not learning.done():
                model.set_params(**change)
    finally:
        sys.setswitchinterval(interval)
    assert model.class_count_.tolist() == [3001, 1]


@pytest.mark.parametrize("most_in_place", [0, 10**6])
@pytest.mark.parametrize("error", [KeyboardInterrupt, MemoryError])
@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_a_batch_with_a_new_class_is_whole_or_absent_wherever_it_is_interrupted(monkeypatch, most_in_place, error):
    monkeypatch.setattr(text_updates, "MOST_CHARACTERS_IN_PLACE", most_in_place)
    texts, labels = [f"{text} née{row}" for row, text in enumerate(TEXTS[60:])], Y[60:] - 1

    def begun():
        return TextNB().fit(TEXTS[:60], Y[:60]).learn_one("w1", 0)

    before, after = begun(), begun().partial_fit(texts, labels, [-1, 0, 1, 2])
    for calls in count(1, 3):
        model = begun()
        interrupted(lambda: model.partial_fit(texts, labels, [-1, 0, 1, 2]), calls, error)  # noqa: B023
        expected = after if len(model.classes_) == 4 else before
        assert model.predict_proba_one(texts[0]) == pytest.approx(expected.predict_proba_one(texts[0]))
        assert reloaded(model).vocabulary_.keys() == expected.vocabulary_.keys()
        if expected is after:
            break
        assert_allclose(
            model.partial_fit(texts, labels, [-1, 0, 1, 2]).predict_proba(texts), after.predict_proba(texts), atol=1e-6
        )
    assert calls > 20


@pytest.mark.parametrize(
    "work",
    [
        lambda model: model.save(io.BytesIO()),
        lambda model: model.decay(0.5),
        lambda model: model.partial_fit(TEXTS, Y),
        lambda model: model.predict(TEXTS * 100),
    ],
    ids=["save", "decay", "partial_fit", "fixing"],
)
def test_readers_go_on_during_long_work(monkeypatch, work):
    model, answers = TextNB().fit(TEXTS, Y).learn_one(TEXTS[0], Y[0]), []
    expected = model.predict_proba_one(TEXTS[1]), model.explain(TEXTS[1]), 121

    def read():
        answers.append((model.predict_proba_one(TEXTS[1]), model.explain(TEXTS[1]), model.class_count_.sum()))

    def after_a_reader(method):
        def call(live):
            (thread := threading.Thread(target=read, daemon=True)).start()
            thread.join(60)
            return method(live)

        return call

    monkeypatch.setattr(text_updates, "MOST_CHARACTERS_IN_PLACE", 0)
    for name in "snapshot", "copy":
        monkeypatch.setattr(LiveText, name, after_a_reader(getattr(LiveText, name)))
    work(model)
    assert answers == [expected]


@pytest.mark.parametrize("name", ["gaussian", "categorical", "mixed", "text"])
def test_small_calls_need_no_snapshot(name):
    model, X = fitted(name) if name != "text" else (TextNB().fit(CASES["text"][1], LABELS), CASES["text"][1])
    model.learn_one(X[0], "x").learn_one(X[0], "x")
    assert (model.classes_.tolist(), model.class_count_.sum()) == (["x", "y", "z"], 62)
    model.predict_proba(X[:2]), model.predict_top(X[:2], 2), model.explain(X[1]), model.explain_many(X[:2])
    model.score(X[:2], LABELS[:2]), Decision(model).predict_one(X[1]), Decision(model).predict(X[:2])
    assert model._state.kept_model is None


def test_a_new_label_copies_no_words():
    model = TextNB().fit([f"w{i} v{i}" for i in range(50_000)], np.arange(50_000) % 2 + 5).learn_one("w1", 5)
    learner = model._state.live.learner
    model.learn_one("first", 0).learn_one("second", 9).learn_one("third", 3)
    assert model._state.live.learner is learner
    for other in model, reloaded(model):
        assert other.predict(["first", "second", "third", "w7 v7"]).tolist()[-1] == 6
        assert_allclose(other.predict_proba(["first third"]), model.predict_proba(["first third"]))
        assert other.class_count_.tolist() == [1, 1, 25_001, 25_000, 1]


def test_explanations_outlast_the_categories_and_words_that_they_name():
    rows = [{"user": "ann", "note": "red wine"}, {"user": "bob", "note": "green tea"}]
    model = MixedNB(columns={"note": "text"}).fit(rows * 2, [0, 1] * 2).learn_one(rows[0], 0)
    gone = {"user": "eve", "note": "black ink"}
    many = model.learn_one(gone, 1).explain_many([gone])
    model.unlearn_one(gone, 1).learn_one({"user": "joe", "note": "white milk"}, 0)
    assert (many[0].values["user"], set(many[0].words["note"])) == ("eve", {"black", "ink"})


def test_a_change_from_inside_another_is_refused():
    def tokens(text):
        if text == "again":
            model.learn_one("inner", 0)
        return text.split()

    model = TextNB(tokens=tokens).fit(["a", "b"], [0, 1]).learn_one("a", 0)
    with pytest.raises(RuntimeError, match="inside one of its own calls"):
        model.learn_one("again", 1)
    assert model.learn_one("b", 1).class_count_.tolist() == [2, 2]


@posix_only
def test_a_child_that_is_forked_while_a_row_is_read_has_none_of_it(python):
    code = """
import io, os, threading, nbfast
is_reading, is_forked = threading.Event(), threading.Event()
class Slow:
    def __str__(self):
        is_reading.set(), is_forked.wait()
        return "slow"
model = nbfast.MixedNB().fit([{"a": "x", "b": "p"}, {"a": "y", "b": "q"}], [0, 1]).learn_one({"a": "x", "b": "q"}, 0)
threading.Thread(target=model.learn_one, args=[{"a": "new", "b": Slow()}, 1]).start()
is_reading.wait()
if not os.fork():
    model.save(file := io.BytesIO())
    loaded = nbfast.load(io.BytesIO(file.getvalue()))
    print(list(loaded.tables_["a"][0]), model.learn_one({"a": "z", "b": "p"}, 1).class_count_.tolist(), flush=True)
    os._exit(0)
os.wait(), is_forked.set()
"""
    assert python(f"import warnings; warnings.simplefilter('ignore')\n{code}") == "['x', 'y'] [2.0, 2.0]"


@posix_only
def test_nothing_is_left_to_import_after_a_fork(python):
    code = """
import io, os, pickle, sys, nbfast
os.fork() or os._exit(0)
before = set(sys.modules)
rows = [{"a": i % 5, "b": "xy"[i % 2], "t": f"this is text number {i} of many", "d": "2024-01-02"} for i in range(60)]
for name in nbfast.__all__:
    if name.endswith("NB"):
        X = rows if name in ("MixedNB", "AutoNB") else [row["t"] if name == "TextNB" else [row["a"]] for row in rows]
        model = getattr(nbfast, name)().fit(X, ["u", "v"] * 30)
        model = model if name == "AutoNB" else model.learn_one(X[0], "w").partial_fit(X, ["u", "v"] * 30).decay(0.5)
        model.explain_many(X).top(1), model.save(io.BytesIO()), pickle.loads(pickle.dumps(model))
print(set(sys.modules) - before)
"""
    assert python(f"import warnings; warnings.simplefilter('ignore')\n{code}") == "set()"


@pytest.mark.parametrize("name", CASES)
def test_a_pickle_names_only_the_public_classes(name):
    (model, X), named = fitted(name), set()

    class Spy(pickle.Unpickler):
        def find_class(self, module, name):
            named.add(f"{module}.{name}")
            return super().find_class(module, name)

    with sklearn.config_context(enable_metadata_routing=True):
        decision = Spy(io.BytesIO(pickle.dumps(Decision(model.set_fit_request(sample_weight=True))))).load()
        assert sklearn.clone(decision.estimator).get_metadata_routing().fit.requests == {"sample_weight": True}
    assert {name for name in named if name.startswith("nbfast")} == {"nbfast.Decision", f"nbfast.{model._name()}"}
    assert_array_equal(decision.predict_proba(X), model.predict_proba(X))


@pytest.mark.parametrize("kind", [MixedNB, nbfast.AutoNB, TextNB])
def test_a_plan_pickles_with_its_texts_and_dates(kind):
    rows = [{"note": text, "at": f"2024-01-{row % 28 + 1:02}", "size": row % 7} for row, text in enumerate(TEXTS)]
    X = TEXTS if kind is TextNB else rows
    model = (kind() if kind is TextNB else kind(columns={"note": "text"})).fit(X, Y)
    expected, plan = model.predict_proba(X), model._serve_row(lambda scorer: scorer.plan)
    scorer = scorer_for(pickle.loads(pickle.dumps(plan)))
    assert_array_equal(scorer.source.score(scorer, X, "proba", one_row=False), expected)


@pytest.mark.parametrize("model_name", ["auto", "bernoulli"])
def test_memory_follows_what_is_given_and_not_the_classes_squared(model_name):
    y = np.arange(6000) % 2000
    model = TextNB(model=model_name, **{"alpha": 1, "calibrate": False} if model_name != "auto" else {})
    model.fit([f"w{i} v{i % 500}" for i in range(6000)], y)
    assert peak_bytes(lambda: model.feature_importances_) < 8e6
    for costs in {0: {1: 5}}, {0: dict.fromkeys(range(2000), 5)}:
        assert peak_bytes(lambda: Decision(model, costs=costs).predict_one("w1")) < 8e6  # noqa: B023


def test_named_costs_decide_as_their_whole_table_does():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(500, 2)), rng.integers(5, size=500)
    model = GaussianNB().fit(X + y[:, None] / 2, y)
    for _ in range(20):
        table, named = 1 - np.eye(5, 6), {}
        for truth, action in rng.integers((5, 6), size=(rng.integers(30), 2)).tolist():
            table[truth, action] = named.setdefault(truth, {})[action] = rng.uniform(0, 2)
        expected = (model.predict_proba(X) @ table).argmin(axis=1)
        assert_array_equal(Decision(model, costs=named, otherwise=5).predict(X), expected)
