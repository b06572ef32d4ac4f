"""The defaults on untidy data: rare values, gaps, stray spellings and labels."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import twins
from numpy.testing import assert_allclose, assert_array_equal

import nbfast
from nbfast import AutoNB, GaussianNB, MixedNB, MultinomialNB, TextNB

X, Y = twins.people()
NUMBERS, CODES = twins.sample(300, 6, 3)
table_models = pytest.mark.parametrize("kind", [MixedNB, AutoNB])


@pytest.mark.parametrize("ddof", [0, 1])
def test_a_class_without_spread_takes_the_pooled_variance(ddof):
    rows, y = [[0.3], [0.1 + 0.2], [0.3], [1], [3], [10], [16]], list("aaabbcc")
    tables = MixedNB(var_smoothing=0, ddof=ddof).fit(rows, y).tables_[0]
    expected = [20 / (7 - 3 * ddof), 2 / (2 - ddof), 18 / (2 - ddof)]
    assert [table["variance"] for table in tables.values()] == pytest.approx(expected)


def test_a_rare_flag_does_not_outvote_the_other_columns():
    flagged = MixedNB().fit(X.assign(flag=(X.index == 0).astype(int)), Y)
    assert np.mean(flagged.predict(X.assign(flag=0)) == MixedNB().fit(X, Y).predict(X)) > 0.85


@pytest.mark.parametrize("stamps", [1, 3])
def test_outsized_columns_do_not_set_the_smoothing(stamps):
    wide = np.c_[NUMBERS, np.random.default_rng(0).uniform(1.6e9, 1.7e9, (300, stamps)), np.zeros((300, 20))]
    streamed = GaussianNB().partial_fit(wide[:9], CODES[:9], [0, 1, 2]).partial_fit(wide[9:], CODES[9:])
    for model in GaussianNB().fit(wide, CODES), streamed:
        assert model.epsilon_ == pytest.approx(1e-9 * NUMBERS.var(axis=0).max())


@table_models
@pytest.mark.parametrize("value", [True, "x", 1, 2.5])
def test_a_gap_is_the_second_value_of_a_column_with_one(kind, value, tmp_path):
    records, y = [{"ticked": value}, {}] * 20, [1, 0] * 20
    for form in records, pd.DataFrame(records):
        kind().fit(form, y).save(tmp_path / "model")
        model = nbfast.load(tmp_path / "model")
        assert model.score(form, y) == 1
        assert [model.predict_one(row) for row in ({}, {"ticked": None}, {"ticked": value})] == [0, 0, 1]
        assert model.explain({}).contributions["ticked"] > 2 and model.feature_importances_.tolist() == [1]
        other = model.explain({"ticked": {True: False, "x": "y", 2.5: 7}[value]})
        assert (other.label, other.skipped) == ((0, []) if value == 1 else (0, ["ticked"]))


def test_the_table_of_a_column_with_one_value():
    model = MixedNB().fit([{"a": True}, {"a": True}, {"a": None}], [0, 0, 1])
    assert model.tables_["a"] == {0: {True: 3 / 4, None: 1 / 4}, 1: {True: 1 / 3, None: 2 / 3}}
    assert model.partial_fit([{"a": False}], [1]).explain({"a": None}).skipped == ["a"]


@table_models
def test_dicts_may_leave_out_the_keys_that_had_gaps(kind):
    records = [{key: value for key, value in row.items() if not pd.isna(value)} for row in X.to_dict("records")]
    model, expected = kind().fit(records, Y), kind().fit(X, Y).predict_proba(X)
    assert_allclose(model.predict_proba(records * 30)[:600], expected, atol=1e-9)
    assert_allclose([list(model.predict_proba_one(row).values()) for row in records], expected, atol=1e-9)
    misspelt = {key.replace("age", "Age"): value for key, value in records[0].items()}
    with pytest.raises(ValueError, match=r"lacks the column 'age'. Is it 'Age'"):
        model.predict_one(misspelt)
    with pytest.raises(ValueError, match="Row 1 of X lacks the key 'age'"):
        model.predict([records[0], misspelt])


def test_a_dict_is_no_row_of_gaps_to_a_model_without_names():
    model = MixedNB().fit([[1, None], [None, 2], [3, 4]], [0, 1, 1])
    for call in lambda: model.predict_one({"a": 1}), lambda: model.partial_fit([{"a": 1}], [0]):
        with pytest.raises(ValueError, match="without column names"):
            call()


def test_a_new_key_adds_a_column():
    rows, y = [{"a": 1.5}, {"a": 2.5, "n": 3}, {"b": "x", "id": 7}, {"n": 1, "b": "y"}], [0, 1, 0, 1]
    model, whole = (MixedNB(columns={"n": "poisson", "id": "ignore"}) for _ in range(2))
    for row, label in zip(rows, y, strict=True):
        model.partial_fit([row], [label], [0, 1])
    assert model.column_kinds_ == whole.fit(rows, y).column_kinds_
    assert_allclose(model.predict_proba(rows), whole.predict_proba(rows))


@table_models
def test_stray_spellings_of_a_category_are_one(kind):
    y = [1] * 45 + [0] * 5 + [1] * 5 + [0] * 45 + [0, 0] + [1] * 9 + [0]
    typed = ["new york"] * 50 + ["boston"] * 50 + ["New York", "ＢＯＳＴＯＮ"] + ["NEW\u00a0 YORK"] * 10
    clean = ["new york"] * 50 + ["boston"] * 50 + ["new york", "boston"] + ["new york"] * 10
    typed, clean = ([[city] for city in cities] for cities in (typed, clean))
    assert_allclose(kind().fit(typed, y).predict_proba(typed), kind().fit(clean, y).predict_proba(clean))


def test_spellings_part_as_their_counts_come_in():
    model = MixedNB().fit([["k"], ["k"], ["K"]], ["black", "black", "white"])
    assert list(model.tables_[0]["black"]) == ["k"]
    model.partial_fit([["k"], ["K"]] * 9, ["black", "white"] * 9)
    assert model.predict([["k"], ["K"]]).tolist() == ["black", "white"]


@table_models
@pytest.mark.parametrize("code", [0, 1.0, True, np.int8(1)])
def test_codes_in_place_of_words_are_named(kind, code):
    model, row = kind().fit(X, Y), X.iloc[0].to_dict()
    calls = [lambda: model.predict(X.assign(job=code)), lambda: model.predict_one(row | {"job": code})]
    for call in calls + [lambda: model.partial_fit(X.assign(job=code), Y)] * (kind is MixedNB):
        with pytest.raises(ValueError, match=r"Column 'job' holds .* words such as 'clerk'"):
            call()
    assert len(model.predict([row, row | {"job": code}, row | {"doors": 7}])) == 3


@pytest.mark.parametrize("kind", [GaussianNB, MixedNB, TextNB])
def test_twin_labels_are_one_class(kind):
    rows, y = ["a", "b", "c", "d"] if kind is TextNB else [[1], [2], [3], [9]], ["é ", "e\u0301", "é ", "z"]
    model = kind().fit(rows, y)
    assert model.classes_.tolist() == ["z", "é "] and model.class_count_.tolist() == [1, 3]
    assert model.score(rows, y) == model.score(rows, ["é ", "é ", "é ", " z"])
    model.partial_fit(rows, ["é", "é", "é", "\ufeffz"], classes=["é", "z"])
    assert model.classes_.tolist() == ["z", "é "] and model.class_count_.tolist() == [2, 6]
    assert kind().partial_fit(rows, y, classes=["é ", "é", "z"]).classes_.tolist() == ["z", "é"]
    with pytest.warns(UserWarning, match="'Z' and 'z' differ only by case"):
        assert len(kind().fit(rows, ["a", "Z", "z", "z"]).classes_) == 3


def test_labels_that_hardly_repeat_are_named():
    with pytest.warns(UserWarning, match="y has 300 distinct labels in 300 rows"):
        GaussianNB().fit(NUMBERS, range(300))


@pytest.mark.filterwarnings("error")
def test_one_index_in_two_orders_warns():
    model, y = MixedNB().fit(X, Y), pd.Series(Y)
    for call in model.fit, model.partial_fit, model.score:
        with pytest.warns(UserWarning, match="X and y have the same index"):
            call(X[::-1], y)
        with pytest.warns(UserWarning, match="X and sample_weight have the same index"):
            call(X, y, sample_weight=X.age[::-1])
        call(X[::-1], y[::-1]), call(X[300:], y[300:].reset_index(drop=True))


@pytest.mark.parametrize(
    "kind, name", [(GaussianNB, "priors"), (MultinomialNB, "class_prior"), (MixedNB, "class_prior")]
)
@pytest.mark.parametrize("labels", [["a", "b", "c"], [0, 1, 2], np.arange(3).astype("M8[D]")])
def test_a_prior_is_matched_by_label(kind, name, labels, tmp_path):
    y, by_label = np.array(labels)[CODES], pd.Series([0.5, 0.2, 0.3], np.array(labels)[[2, 0, 1]])
    expected = kind(**{name: [0.2, 0.3, 0.5]}).fit(NUMBERS, y).predict_proba(NUMBERS)
    for prior in by_label, by_label.to_dict(), pd.Series([0.2, 0.3, 0.5]):
        kind(**{name: prior}).fit(NUMBERS, y).save(tmp_path / "model")
        model = nbfast.load(tmp_path / "model").fit(NUMBERS, y)
        for same in (
            model,
            nbfast.merge([model]),
            *([model.to_sklearn().fit(NUMBERS, y)] if kind is not MixedNB else []),
        ):
            assert_allclose(same.predict_proba(NUMBERS), expected, atol=1e-12)
    with pytest.raises(ValueError, match=f"{name} must have a number for each of"):
        kind(**{name: {"x": 0.5, "y": 0.25, "z": 0.25}}).fit(NUMBERS, y)


def test_a_saved_prior_still_merges(tmp_path):
    model = MultinomialNB(class_prior=pd.Series([0.2, 0.3, 0.5])).fit(NUMBERS, CODES + 1)
    model.save(tmp_path / "model")
    assert nbfast.merge([nbfast.load(tmp_path / "model"), model]).class_count_.sum() == 600


def test_twins_in_a_prior_add_their_shares():
    y = pd.Series(["a ", "b", "a", "a"])
    model = MixedNB(class_prior=y.value_counts(normalize=True)).fit(NUMBERS[:4], y)
    assert_allclose(np.exp(model.class_log_prior_), [0.75, 0.25])


def test_other_labelled_numbers_are_matched_too():
    frame = pd.DataFrame(NUMBERS[:, :2], columns=["a", "b"])
    model = MultinomialNB(alpha=pd.Series({"b": 50, "a": 1})).fit(frame, CODES)
    assert_array_equal(model.feature_log_prob_, MultinomialNB(alpha=[1, 50]).fit(frame, CODES).feature_log_prob_)
    model.class_log_prior_ = pd.Series({2: -3.0, 0: -1.0, 1: -2.0})
    assert model.class_log_prior_.tolist() == [-1, -2, -3]


@table_models
def test_feature_names_can_be_cleared(kind, tmp_path):
    model = kind().fit(X, Y)
    expected, model.feature_names_in_ = model.predict_proba(X), None
    model.save(tmp_path / "model")
    for same in model, nbfast.load(tmp_path / "model"):
        assert not hasattr(same, "feature_names_in_")
        assert_array_equal(same.predict_proba(X.to_numpy()), expected)
        assert_array_equal(same.predict_proba(X.iloc[:, ::-1]), expected)


@pytest.mark.parametrize("kind", [nbfast.MixedNB, nbfast.AutoNB])
@pytest.mark.parametrize("value", [np.int64(2**53 + 1), np.float32(0.1)])
@pytest.mark.parametrize("rows", [1, 3000])
def test_the_one_number_of_a_column_with_gaps_is_found_in_any_type(kind, value, rows):
    column = pa.array(np.full(40, value), mask=np.arange(40) < 20)
    model = kind().fit(pa.table({"c": column}), np.arange(40) >= 20)
    assert model.predict_proba(pa.table({"c": np.full(rows, value)}))[:, 1].min() > 0.8


def test_an_arrow_type_that_cannot_be_read_is_named():
    with pytest.raises(ValueError, match="Column 'c'"):
        nbfast.MixedNB().fit(pa.table(pd.DataFrame({"c": pd.cut([1, 2, 3, 4], 2)})), [0, 0, 1, 1])
