"""Files from earlier releases open whole, give their pinned answers, and go on learning."""

import numpy as np
import pandas as pd
import pytest
import stored
from numpy.testing import assert_allclose

import nbfast

PINNED = stored.pinned_answers(1)
pytestmark = pytest.mark.filterwarnings("ignore:X has feature names", "ignore:Your stop_words")
each_model = pytest.mark.parametrize("name", stored.MODELS)


def opened(name):
    return nbfast.load(stored.FOLDER / f"v1-{name}.nbfast")


@each_model
def test_pinned_answers(name, tmp_path):
    opened(name).save(tmp_path / "again.nbfast")
    for model in opened(name), nbfast.load(tmp_path / "again.nbfast"):
        found = stored.answers(model, stored.MODELS[name][1])
        assert found.pop("labels") == PINNED[name]["labels"]
        for part, numbers in found.items():
            assert numbers == pytest.approx(PINNED[name][part], rel=1e-6 if "float32" in name else 1e-9, abs=1e-10)


@each_model
def test_parameters(name):
    assert opened(name).get_params() == stored.MODELS[name][0]().get_params()


@each_model
def test_learning_goes_on(name):
    model, X = opened(name), stored.MODELS[name][1]
    if name.startswith("auto") or getattr(model, "weighting", "") == "tfidf" or getattr(model, "min_df", 1) != 1:
        pytest.skip("its statistics do not add up")
    before, label = model.class_count_.copy(), stored.LABELS[0] if "assigned" in name else model.classes_[0]
    model.partial_fit(X[:5], np.array([label] * 5))
    assert_allclose(model.class_count_ - before, 5 * (np.arange(len(before)) == 0))


def test_an_old_vocabulary_becomes_that_of_a_new_fit():
    old, new = opened("text-typed"), stored.MODELS["text-typed"][0]()
    assert old.vocabulary_.keys() == new.vocabulary_.keys()
    assert_allclose(old.feature_count_[:, [old.vocabulary_[name] for name in new.vocabulary_]], new.feature_count_)


def test_old_categories_of_durations_match_every_container():
    model, frame = opened("mixed-durations"), pd.DataFrame(stored.DURATIONS)
    assert model.score(frame, stored.LABELS) == model.score(stored.DURATIONS, stored.LABELS) == 1
