"""Files from earlier releases open whole, give their pinned answers, and go on learning."""

import numpy as np
import pandas as pd
import pytest
import stored
from numpy.testing import assert_allclose

import nbfast

PINNED = {version: stored.pinned_answers(version) for version in stored.NAMES}
pytestmark = pytest.mark.filterwarnings("ignore:X has feature names", "ignore:Your stop_words")
each_model = pytest.mark.parametrize("name, version", [(name, at) for at in stored.NAMES for name in stored.NAMES[at]])


def opened(name, version=1):
    return nbfast.load(stored.FOLDER / f"v{version}-{name}.nbfast")


@each_model
def test_pinned_answers(name, version, tmp_path):
    opened(name, version).save(tmp_path / "again.nbfast")
    for model in opened(name, version), nbfast.load(tmp_path / "again.nbfast"):
        found = stored.answers(model, stored.MODELS[name][1])
        assert found.pop("labels") == PINNED[version][name]["labels"]
        for part, numbers in found.items():
            assert numbers == pytest.approx(
                PINNED[version][name][part], rel=1e-6 if "float32" in name else 1e-9, abs=1e-10
            )


@each_model
def test_parameters(name, version):
    saved, fresh = opened(name, version).get_params(), stored.MODELS[name][0]().get_params()
    assert saved | {"estimator": None} == fresh | {"estimator": None}  # a decision's has its parameters listed too


@each_model
def test_learning_goes_on(name, version):
    model, X = opened(name, version), stored.MODELS[name][1]
    if (
        name.startswith(("auto", "decision", "text-compact"))
        or getattr(model, "weighting", "") == "tfidf"
        or getattr(model, "min_df", 1) != 1
    ):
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
