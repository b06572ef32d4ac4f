"""Seeded walks through every call that changes a model, some of them interrupted, against a fresh fit."""

import copy
import datetime
import io
import pickle
import random
import sys
from functools import partial

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose

import nbfast
from nbfast import MixedNB, TextNB

KINDS = {
    "size": "gaussian",
    "mostly 5": "gaussian",
    "calls": "poisson",
    "shape": "kernel",
    "colour": "categorical",
    "doors": "categorical",
    "user": "categorical",
    "is new": "categorical",
    "at": "datetime",
    "note": "text",
    "id": "ignore",
}


def counts(rng, label):
    return [rng.choice([0, 0, 1, 2, label % 5 + 1]) for _ in range(5)]


def measurements(rng, label):
    return [rng.gauss(label, 1), rng.gauss(1e6, 1), rng.choice([0.0, 0.0, 0.0, 1.0])]


def text(rng, label):
    return " ".join(f"w{rng.randrange(12) + label}" for _ in range(rng.randrange(5)))


def record(rng, label):
    def or_gap(value, share=0.15):
        return None if rng.random() < share else value

    return {
        "size": or_gap(rng.choice([rng.gauss(label, 1), "3", "2.5"])),
        "mostly 5": or_gap(5 if rng.random() < 0.95 else 7, 0.05),
        "calls": or_gap(rng.randrange(label + 2)),
        "shape": or_gap(round(rng.gauss(label, 2), 1)),
        "colour": or_gap(rng.choice(["red", "Red" if label else "red", "RED", "blue", " blue "])),
        "doors": rng.choice(["2", 2, "02", "4", "5more"]),
        "user": f"u{rng.randrange(40)}",
        "is new": or_gap(rng.random() < 0.97, 0.5),
        "at": or_gap(rng.choice(["", datetime.datetime(2024, rng.randint(1, 3), rng.randint(1, 9), label % 24)])),
        "note": or_gap(text(rng, label)),
        "id": rng.random(),
    }


COUNTING = partial(TextNB, alpha=0.5, calibrate=False)
CASES = {
    "gaussian": (partial(nbfast.GaussianNB, var_smoothing=1e-3), measurements),
    "multinomial": (nbfast.MultinomialNB, counts),
    "multinomial-unsmoothed": (partial(nbfast.MultinomialNB, alpha=0), counts),
    "complement": (partial(nbfast.ComplementNB, norm=True), counts),
    "bernoulli": (partial(nbfast.BernoulliNB, binarize=1), counts),
    "categorical": (partial(nbfast.CategoricalNB, handle_unknown="ignore"), counts),
    "categorical-least": (partial(nbfast.CategoricalNB, handle_unknown="ignore", min_categories=4), counts),
    "mixed": (partial(MixedNB, columns=KINDS, var_smoothing=1e-3), record),
    "text-complement": (COUNTING, text),
    "text-counts": (partial(COUNTING, model="multinomial", weighting="count"), text),
    "text-bernoulli": (partial(COUNTING, model="bernoulli"), text),
}


def interrupted(call, calls, error):
    """Raise an error as Python begins its nth function from now, which is where a signal's handler runs."""
    left = [calls]

    def count(*_):
        left[0] -= 1
        if left[0] == 0:
            raise error

    earlier = sys.gettrace()
    sys.settrace(count)
    try:
        call()
    except error:
        pass
    finally:
        sys.settrace(earlier)


class Walk:
    """A model, and the (row, label, weight) examples that it should hold."""

    def __init__(self, make, draw, seed):
        self.make, self.draw, self.rng = make, draw, random.Random(seed)
        self.examples = [(draw(self.rng, label), label, 1) for label in [2, 4, 6] * 4]
        self.model = make().fit(*zip(*self.examples, strict=True))

    def new_examples(self, count):
        labels = self.rng.choices(self.model.classes_.tolist(), k=count)
        return [(self.draw(self.rng, label), label, self.rng.choice([1, 1, 1, 0.5, 3])) for label in labels]

    def as_batch(self, rows):
        forms = {dict: [list, pd.DataFrame], str: [list, np.array], list: [list, np.array, sp.csr_array]}
        return self.rng.choice(forms[type(rows[0])])(list(rows))

    # Each change returns the call that makes it, and the examples after it.

    def learn_one(self):
        (example,) = self.new_examples(1)
        if self.rng.random() < 0.05:
            example = example[0], self.rng.randrange(9), 1
        return partial(self.model.learn_one, *example), [*self.examples, example]

    def partial_fit(self):
        rows, labels, weights = zip(*self.new_examples(self.rng.randint(1, 5)), strict=True)
        weights = self.rng.choice([weights, None])
        added = zip(rows, labels, weights or [1] * len(rows), strict=True)
        return partial(self.model.partial_fit, self.as_batch(rows), labels, None, weights), [*self.examples, *added]

    def unlearn_one(self):
        taken, *rest = self.rng.sample(self.examples, len(self.examples))
        return partial(self.model.unlearn_one, *taken), rest

    def unlearn(self):
        shuffled = self.rng.sample(self.examples, len(self.examples))
        rows, labels, weights = zip(*shuffled[:3], strict=True)
        return partial(self.model.unlearn, self.as_batch(rows), labels, weights), shuffled[3:]

    def decay(self):
        return partial(self.model.decay, 0.75), [(row, label, 0.75 * weight) for row, label, weight in self.examples]

    def change(self):
        adding, taking = [self.learn_one] * 6 + [self.partial_fit], [self.unlearn_one] * 7 + [self.unlearn]
        call, examples = self.rng.choice(adding + [self.decay] + taking * (len(self.examples) > 6))()
        before = self.model.classes_.tolist(), self.model.class_count_.tolist()
        if self.rng.random() < 0.3:
            calls = int(2 ** self.rng.uniform(0, 9))
            interrupted(call, calls, self.rng.choice([KeyboardInterrupt, MemoryError]))
            if before == (self.model.classes_.tolist(), self.model.class_count_.tolist()):
                return
        else:
            call()
        self.examples = examples

    def do_what_changes_nothing(self):
        choice = self.rng.randrange(12)
        if choice == 0:
            self.model.save(file := io.BytesIO())
            self.model = nbfast.load(io.BytesIO(file.getvalue()))
        elif choice == 1:
            self.model = self.rng.choice([copy.copy, lambda model: pickle.loads(pickle.dumps(model))])(self.model)
        elif choice == 2:
            self.model.set_params(**self.model.get_params())
        elif choice == 3:
            row, label, _ = self.new_examples(1)[0]
            with pytest.raises(ValueError, match="not learnt"):
                self.model.unlearn_one(row, label, 1000)
        elif choice == 4:
            interrupted(partial(self.model.explain, self.examples[0][0]), self.rng.randint(1, 30), KeyboardInterrupt)

    def check(self):
        rows, labels, weights = zip(*self.examples, strict=True)
        model, fresh = self.model, self.make().partial_fit(rows, labels, self.model.classes_, weights)
        asked = [rows[0], *(row for row, *_ in self.new_examples(2))]
        assert_allclose(model.class_count_, fresh.class_count_, atol=1e-9)
        assert model.predict_proba_one(asked[1]) == pytest.approx(fresh.predict_proba_one(asked[1]), abs=1e-6)
        batch, chances = self.as_batch(asked), fresh.predict_proba(asked)
        assert_allclose(model.predict_proba(batch), chances, atol=1e-6)
        assert_allclose(model.predict_joint_log_proba(batch), fresh.predict_joint_log_proba(batch), 1e-6, 1e-6)
        assert_allclose(model.predict_top(batch, 2)[1], -np.sort(-chances)[:, :2], atol=1e-6)
        if np.sort(chances[1])[-2:] @ [-1, 1] > 1e-4:
            against = labels[0]
            expected = fresh.explain(asked[1], against)
            for why in model.explain(asked[1], against), model.explain_many(asked, against)[1]:
                assert (why.label, set(why.skipped)) == (expected.label, set(expected.skipped))
                assert why.contributions == pytest.approx(expected.contributions, rel=1e-5, abs=1e-6)
                assert why.values.keys() == expected.values.keys()
            assert nbfast.Decision(model).predict_one(asked[1]) == fresh.predict_one(asked[1])


# Python ignores an error in a generator that it is closing.
@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("make, draw", CASES.values(), ids=CASES)
def test_any_order_of_calls_equals_a_fit(make, draw, seed):
    walk = Walk(make, draw, seed)
    for _ in range(120):
        walk.change()
        walk.do_what_changes_nothing()
        if walk.rng.random() < 0.6:
            walk.check()
