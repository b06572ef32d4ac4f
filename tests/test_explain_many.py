"""A batch is explained as its rows are, and stays as it was explained."""

import datetime
import pickle
from dataclasses import replace

import cases
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import twins
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from test_corrected import curved
from twins import FIVE, sample

import nbfast
from nbfast import _core

X, Y = sample(300, 7, 4)


def assert_rows_agree(model, batch, rows, against=None):
    many, scores = model.explain_many(batch, against), model.predict_log_proba(batch)
    assert against is not None or many.labels.tolist() == model.predict(batch).tolist()
    rivals = scores[np.arange(len(many)), model.classes_.searchsorted(many.against)]
    assert_allclose(many.log_odds, scores[:, model.classes_ != against].max(axis=1) - rivals, atol=1e-9)
    names, sizes = many.top(3)
    for at, (why, row) in enumerate(zip(many, rows, strict=True)):
        alone = model.explain(row, against)
        assert replace(why, baseline=pytest.approx(why.baseline, abs=1e-12)) == alone
        assert why.baseline == many.baselines[at] and why.log_odds == pytest.approx(many.log_odds[at], abs=1e-9)
        strongest = [item for item in why.contributions.items() if item[1]] + [(None, 0)] * 3
        assert list(zip(names[at], sizes[at], strict=True)) == strongest[:3]
    return many


@pytest.mark.parametrize("name", cases.CASES)
@pytest.mark.parametrize("against", [None, "y"])
def test_every_estimator(isa, name, against):
    model, rows = cases.fitted(name)
    many = assert_rows_agree(model, rows, rows, against)
    if name.startswith("text"):
        with pytest.raises(AttributeError, match="Use top"):
            many.contributions  # noqa: B018
    else:
        assert many.columns == list(getattr(model, "feature_names_in_", range(4)))
        assert_allclose(many.contributions.sum(axis=1) + many.baselines, many.log_odds, atol=1e-9)


@pytest.mark.parametrize("kind", FIVE)
@pytest.mark.parametrize("form", [np.asfortranarray, np.float32, np.int8, sp.csr_array, sp.csc_array, twins.scrambled])
@pytest.mark.parametrize("smoothed", [True, False])
def test_containers_of_numbers(kind, form, smoothed):
    model = kind(**({} if smoothed or kind is nbfast.GaussianNB else {"alpha": 0})).fit(X[:20], Y[:20])
    numbers = np.minimum(X, X[:20].max(axis=0))
    batch = form(numbers)
    assert_rows_agree(model, batch, [sp.csr_array(row[None]) if sp.issparse(batch) else row for row in numbers])


def test_linear_terms_equal_their_twins():
    model = nbfast.MultinomialNB().fit(X, Y)
    many, logs = model.explain_many(X), model.feature_log_prob_
    assert_allclose(many.contributions, X * (logs[many.labels] - logs[many.against]), atol=1e-12)
    model = nbfast.BernoulliNB(binarize=1).fit(X, Y)
    many, chances = model.explain_many(X), np.exp(model.feature_log_prob_)
    ours, theirs = (np.where(X > 1, chances[c], 1 - chances[c]) for c in (many.labels, many.against))
    assert_allclose(many.contributions, np.log(ours / theirs), atol=1e-12)


def test_normal_terms_equal_their_twin():
    model = nbfast.GaussianNB().fit(X, Y)
    many = model.explain_many(X)
    ours, theirs = (
        (X - model.theta_[c]) ** 2 / model.var_[c] + np.log(model.var_[c]) for c in (many.labels, many.against)
    )
    assert_allclose(many.contributions, (theirs - ours) / 2, atol=1e-10)


def corrected_twin(block, x, label, against):
    """Each test's feature gets the change that its answer brings to the table's mean cell."""
    tables, discriminants, sizes = block.tables, block.tables.discriminants, block.network.sizes
    codes = np.where(
        np.isnan(x), sizes, [edges.searchsorted(value) for edges, value in zip(block.edges, x, strict=True)]
    )
    naive = block.table[np.cumsum(sizes + 1) - sizes - 1 + codes]
    terms = discriminants.terms[np.arange(len(discriminants.features)), codes[discriminants.features]]
    repairs = block.repairs
    needed = np.isnan(x[repairs.features])
    lacking = np.isin(repairs.features[needed], discriminants.features).sum()
    sums = (terms * (1 + repairs.stand_ins[needed].sum(axis=0))).sum(axis=0)
    bins = [edges.searchsorted(total) for edges, total in zip(discriminants.edges, sums, strict=True)]
    codes, is_known = np.append(codes, bins).astype(int), np.append(~np.isnan(x), [lacking < 2] * len(bins))
    row_bytes = np.array([own[code] for own, code in zip(tables.bytes, codes[tables.sources], strict=True)])
    cells, weights, amounts = tables.cells / _core.CELL_SCALE, tables.cell_weights, np.zeros(len(codes))
    odds = cells[..., 0] * (label - against) if cells.shape[2] == 1 else cells[..., label] - cells[..., against]

    def means():
        return (odds * weights).sum(axis=1) / np.maximum(weights.sum(axis=1), 1e-300)

    for level, inputs in enumerate(tables.inputs.T):
        features = tables.sources[inputs]
        before, answers = means(), tables.answers[np.arange(len(tables)), level, row_bytes[inputs]]
        weights = weights * (((np.arange(odds.shape[1]) >> level & 1) == answers[:, None]) | ~is_known[features, None])
        np.add.at(amounts, features, means() - before)
    pulls = np.maximum(terms * np.sign(terms.sum(axis=0)), 0)
    amounts[discriminants.features] += pulls @ (amounts[len(x) :] / np.maximum(pulls.sum(axis=0), 1))
    return (naive[:, label] - naive[:, against] + amounts[: len(x)]) / np.sqrt(1 + repairs.variances[needed].sum())


@pytest.mark.parametrize("classes", [2, 5])
def test_corrections_equal_their_twin(classes):
    rows, y = curved(2000, 6, classes)
    model = nbfast.AutoNB().fit(rows, y)
    plan = model._compile(model._fitted_model()).plan
    (block,), order = plan.blocks, plan.schema.names
    rows = np.where(np.random.default_rng(0).random((40, 6)) < 0.1, np.nan, rows[:40])
    many = model.explain_many(rows)
    expected = [corrected_twin(block, *parts) for parts in zip(rows[:, order], many.labels, many.against, strict=True)]
    assert len(block.tables) > 5
    assert_allclose(many.contributions[:, order], expected, atol=1e-9)


def test_large_batches_on_threads():
    rows, texts, labels = np.tile(X, (200, 1)), *twins.messages(300)
    for model, batch, few in [
        (nbfast.GaussianNB().fit(X, Y), rows, X),
        (nbfast.MultinomialNB().fit(X, Y), sp.csr_array(rows), sp.csr_array(X)),
        (nbfast.TextNB().fit(texts, labels), texts * 200, texts),
    ]:
        for whole, part in zip(model.explain_many(batch).top(2), model.explain_many(few).top(2), strict=True):
            assert (whole == np.tile(part, (200, 1))).all()


def test_later_changes_leave_it_as_it_was():
    frame = pd.DataFrame(cases.NOTES).assign(at=lambda frame: pd.to_datetime(frame["at"]), colour=cases.LABELS)
    many = nbfast.MixedNB().fit(frame, cases.LABELS).explain_many(frame)
    frame.loc[1, ["size", "at", "note"]] = 0.0, pd.Timestamp(0), "changed"
    expected = cases.NOTES[1] | {"at": datetime.datetime(2024, 2, 2, 1, 30), "colour": "y"}
    assert many[1].values == expected
    model = nbfast.TextNB().learn_one("free prize", "spam").learn_one("my secret", "ham")
    before, many = model.explain("a secret"), model.explain_many(["a secret"])
    model.unlearn_one("my secret", "ham").learn_one("other words", "ham")
    assert many[-1] == before and many.top(1)[0].tolist() == [["secret"]]


def test_bad_input():
    model = nbfast.MultinomialNB().fit(X, Y)
    for batch in -X, sp.csr_array(-X):
        with pytest.raises(ValueError, match="Negative values"):
            model.explain_many(batch)
    for against in "0", Y:
        with pytest.raises(ValueError, match="not one of the classes"):
            model.explain_many(X, against)
    with pytest.raises(ValueError, match="'k' parameter"):
        model.explain_many(X).top(0)
    with pytest.raises(IndexError):
        model.explain_many(X)[300]


def test_the_summary_keeps_text_as_text():
    frame = pd.DataFrame(X, columns=["<script>", r"$\oops$", *"cdefg"])
    many = nbfast.GaussianNB().fit(frame, [rf"$\no{i % 9}$" for i in range(300)]).explain_many(frame)
    assert "&lt;script&gt;" in many._repr_html_() and repr(many) == "<Explanations of 300 rows>"
    figure = Figure()
    ax = many.plot(figure.subplots())
    figure.draw_without_rendering()  # would raise on the dollar signs if they were typeset
    assert r"$\no" in ax.get_xlabel()
    assert not nbfast.TextNB().fit(["a", "b"], [0, 1]).explain_many(["c"]).plot(Figure().subplots()).collections


@pytest.mark.parametrize("label", [None, "left", "stayed"])
def test_the_plot_shows_which_way_values_push_one_class(label):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"tenure": rng.uniform(0, 10, 400), "plan": rng.choice(["free", "team"], 400)})
    y = np.where(frame.tenure + 3 * (frame.plan == "team") + rng.normal(size=400) < 5, "left", "stayed")
    ax = nbfast.MixedNB().fit(frame, y).explain_many(frame, label=label).plot(Figure().subplots())
    towards_staying = 1 if label == "stayed" else -1
    assert (label or "left") in ax.get_xlabel()
    assert towards_staying * np.corrcoef(ax.collections[0].get_offsets()[:, 0], frame.tenure)[0, 1] > 0.9
    assert [text.get_text() for text in ax.texts[2:]] == ["free", "team"][::towards_staying]


@pytest.mark.parametrize("name", cases.CASES)
def test_every_row_speaks_for_the_label_that_is_asked_for(isa, name):
    model, rows = cases.fitted(name)
    many, scores = model.explain_many(rows, label="y"), model.predict_log_proba(rows)
    assert set(many.labels) == {"y"} and "y" not in many.against
    assert_allclose(many.log_odds, scores[:, 1] - scores[:, [0, 2]].max(axis=1), atol=1e-9)
    assert_allclose([why.log_odds for why in many], many.log_odds, atol=1e-9)
    assert model.explain(rows[0], "z", label="y").log_odds == pytest.approx(scores[0, 1] - scores[0, 2])
    for sizes, why in zip(many.top(2, positive=True)[1], many, strict=True):
        assert sizes.tolist() == sorted([*why.contributions.values(), 0, 0], reverse=True)[:2]
    copy = pickle.loads(pickle.dumps(many))
    assert list(copy) == list(many) and copy.top(3)[0].tolist() == many.top(3)[0].tolist()
    with pytest.raises(ValueError, match="itself"):
        model.explain(rows[0], "y", label="y")


@pytest.mark.parametrize("form", [np.array, sp.csr_array])
def test_a_label_that_is_ruled_out_says_by_what(form):
    model = nbfast.MultinomialNB(alpha=0).fit([[1, 1], [0, 1]], [0, 1])
    (why,) = model.explain_many(form([[1, 1]]), label=1)
    assert why.contributions == {0: -np.inf, 1: pytest.approx(np.log(2))}


def test_a_decision_explains_its_action():
    model = nbfast.GaussianNB().fit(X, Y)
    rules = [{"thresholds": {1: chance}} for chance in model.predict_proba(X)[:40, 1]] + [{"costs": {2: {0: 9, 1: 9}}}]
    for rule in rules:
        decision = nbfast.Decision(model, **rule)
        assert decision.explain_many(X).labels.tolist() == decision.predict(X).tolist()
        assert decision.explain(X[3]).label == decision.predict_one(X[3])
    unsure = nbfast.Decision(model, thresholds=1, otherwise="ask")
    assert list(unsure.explain_many(X)) == list(model.explain_many(X))
