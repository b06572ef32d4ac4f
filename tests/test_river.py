"""Estimators inside river."""

import pytest
from river import datasets, evaluate, metrics, preprocessing

import nbfast
import nbfast.river


@pytest.mark.parametrize("make", [nbfast.MixedNB, nbfast.GaussianNB])
def test_rivers_evaluation_of_a_pipeline(make):
    model = preprocessing.StandardScaler() | nbfast.river.Classifier(make())
    assert evaluate.progressive_val_score(datasets.Phishing(), model, metrics.Accuracy()).get() > 0.8


def test_a_clone_starts_again():
    model = nbfast.river.Classifier(nbfast.TextNB())
    model.learn_one("a prize", "spam", w=2)
    assert (model.predict_one("prize"), model.model.class_count_.tolist()) == ("spam", [2])
    assert (model.clone().predict_one("prize"), model.clone().predict_proba_one("prize")) == (None, {})


def test_a_decision_keeps_its_rule():
    model = nbfast.river.Classifier(nbfast.Decision(nbfast.MixedNB(), thresholds=0.9, otherwise="ask"))
    model.learn_one({"plan": "free"}, "left")
    model.learn_one({"plan": "team"}, "stayed")
    assert model.predict_one({"plan": "free"}) == "ask"


def test_a_model_that_cannot_learn_on_is_refused():
    with pytest.raises(TypeError, match="AutoNB cannot learn"):
        nbfast.river.Classifier(nbfast.AutoNB())
