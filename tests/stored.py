"""The models whose files are kept in tests/models/, and the answers that are pinned for them.

`python tests/stored.py VERSION` writes the files of a format version that are not there yet, with their answers.
`python tests/stored.py VERSION NAME...` pins the answers of existing files again, after a fix that corrects them.
"""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from cases import COUNTS, INDEX, LABELS, NOTES, RECORDS, TEXTS, VERSION_1_CASES
from sklearn import naive_bayes
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.pipeline import make_pipeline

import nbfast

FOLDER = Path(__file__).parent / "models"
FRAME = pd.DataFrame(COUNTS, columns=list("abcd"))
WEIGHTS = np.linspace(0, 2, 60)
SPELLINGS = ["ﬁnal offer…", "ＳＡＬＥ Straße", "İndirim vou\u200dcher ❤\ufe0f", "final SALE", "strasse indirim"]
TYPED_TEXTS = [f"{SPELLINGS[(i % 3 + i % 7 // 5) % 5]} {text}" for i, text in enumerate(TEXTS)]
CONTRACTIONS = [f"{['I', 'You', 'We'][i % 3]} don't know, you're {text}" for i, text in enumerate(TEXTS)]
UNTIDY_RECORDS = [
    row | {"rare": int(i == 4), "ticked": True if i % 3 == 0 else None, "plan": "Free" if i == 1 else "free" * (i % 2)}
    for i, row in enumerate(RECORDS)
]
EXPORTED = [
    {"on": f"{1 + i % 28}/{1 + i % 3}/2024", "power": f"{70 + i},5 bhp", "at": f"{i % 24}:15", "flag": i % 3 // 2}
    for i in range(60)
]
DURATIONS = [{"term": pd.Timedelta(days=30 * (1 + i % 3), hours=i % 2)} for i in range(60)]


def fitted(estimator, X, y=LABELS, weights=None, **assigned):
    """A function that fits the estimator and assigns its attributes, and the rows to ask it about."""

    def make():
        estimator.fit(X, y, weights)
        for name, value in assigned.items():
            setattr(estimator, name, value)
        return estimator

    return make, X


def converted(X, *steps):
    return lambda: nbfast.from_sklearn(make_pipeline(*steps).fit(X, LABELS)), X


def counting(**options):
    """A TextNB with the defaults that version 1 had."""
    return nbfast.TextNB(**{"model": "complement", "alpha": "auto", "weighting": "binary", "calibrate": True} | options)


def text(**options):
    return fitted(counting(**options), TEXTS)


LOG_PRIOR = np.log([0.6, 0.3, 0.1])
CHANCES = np.arange(1, 13).reshape(3, 4) / 20
VERSION_1_MODELS = {
    **{name: fitted(make(), X) for name, (make, X) in VERSION_1_CASES.items()},
    "text": text(stop_words={"and"}),
    "text-tfidf": text(weighting="tfidf", ngram_range=(2, 3), min_df=2, model="multinomial"),
    "gaussian-float32": fitted(nbfast.GaussianNB(), FRAME.astype("f4"), weights=WEIGHTS),
    "gaussian-dates": fitted(nbfast.GaussianNB(), COUNTS, (INDEX % 3).astype("M8[D]")),
    "gaussian-timestamp": fitted(nbfast.GaussianNB(), np.c_[COUNTS, 1.6e9 + INDEX * 7 % 11 * 1e7]),
    "gaussian-twin-labels": fitted(nbfast.GaussianNB(), COUNTS, np.array(["x", " x", "y"])[INDEX % 3]),
    "gaussian-assigned": fitted(
        nbfast.GaussianNB(), FRAME, classes_=[3, 1, 2], class_prior_=[0.1, 0.2, 0.7], theta_=CHANCES, var_=CHANCES + 1
    ),
    "gaussian-converted": converted(COUNTS, naive_bayes.GaussianNB()),
    "multinomial-assigned": fitted(
        nbfast.MultinomialNB(fit_prior=False), FRAME, feature_log_prob_=np.log(CHANCES), feature_names_in_=None
    ),
    "multinomial-unsmoothed": fitted(nbfast.MultinomialNB(alpha=0, class_prior=[1, 2, 3]), COUNTS, INDEX % 3),
    "complement-plain": fitted(nbfast.ComplementNB(), COUNTS, INDEX % 3 > 0, WEIGHTS),
    "bernoulli-assigned": fitted(
        nbfast.BernoulliNB(), COUNTS, feature_log_prob_=np.log(CHANCES), class_log_prior_=LOG_PRIOR, binarize=2
    ),
    "categorical-assigned": fitted(
        nbfast.CategoricalNB(), COUNTS % 4, feature_log_prob_=[np.log(np.roll(CHANCES, j)) for j in range(4)]
    ),
    "mixed-unnamed": fitted(nbfast.MixedNB(columns={1: "categorical", 2: "ignore"}), COUNTS, weights=WEIGHTS),
    "mixed-assigned": fitted(
        nbfast.MixedNB(alpha=0.5, prior_alpha=2), RECORDS, classes_=["c", "b", "a"], class_log_prior_=LOG_PRIOR
    ),
    "mixed-durations": fitted(nbfast.MixedNB(columns={"term": "categorical"}, class_prior=[3, 2, 1]), DURATIONS),
    "mixed-untidy": fitted(nbfast.MixedNB(), UNTIDY_RECORDS),
    "auto": fitted(nbfast.AutoNB(), UNTIDY_RECORDS),
    "auto-naive": fitted(nbfast.AutoNB(structure="naive", columns={"calls": "poisson"}), RECORDS, weights=WEIGHTS),
    "auto-assigned": fitted(nbfast.AutoNB(columns={"a": "ignore"}), FRAME, classes_=[True, 2, 3]),
    "text-sklearn": text(tokens="sklearn", ngram_range=(1, 1), weighting="count", model="multinomial"),
    "text-char": text(tokens="char", ngram_range=(1, 3)),
    "text-bernoulli": text(model="bernoulli", min_df=0.1),
    "text-plain": text(alpha=0.5, calibrate=False),
    "text-cased": text(lowercase=False, alpha=2, class_prior=[0.2, 0.3, 0.5]),
    "text-streamed": (lambda: counting().partial_fit(TEXTS, LABELS, ["w", "x", "y", "z"]), TEXTS),
    "text-assigned": fitted(counting(), TEXTS, classes_=[7, 8, 9]),
    "text-converted": converted(TEXTS, TfidfVectorizer(norm="l1", max_features=9), naive_bayes.MultinomialNB()),
    "text-converted-phrases": converted(
        CONTRACTIONS, CountVectorizer(stop_words=["don't", "you're", "and"]), naive_bayes.MultinomialNB()
    ),
    "text-phrases": fitted(counting(stop_words=["don't"], alpha=30, calibrate=False), CONTRACTIONS),
    "text-typed": fitted(counting(weighting="count", alpha=30, calibrate=False), TYPED_TEXTS),
    "text-typed-sklearn": fitted(counting(tokens="sklearn", alpha=30, calibrate=False), TYPED_TEXTS),
}

MANY = np.arange(1500)[:, None] * [37, 53, 71, 89] % [101, 103, 107, 109]
MANY_LABELS = (MANY[:, 0] > MANY[:, 1]) + (MANY[:, 2] * MANY[:, 3] > 2500).astype(int)

ZIPS = np.arange(1500) * 37 % 409
CODED = [
    {"zip": int(code), "shop": f"s{row[1] % 40}", "size": row[2] / 7} for code, row in zip(ZIPS, MANY, strict=True)
]
CODED_LABELS = (ZIPS**3 % 101 < 50) | (MANY[:, 1] % 40 % 5 == 0) | (MANY[:, 2] > 90)


def decision(**rule):
    return lambda: nbfast.Decision(nbfast.MixedNB(), **rule).fit(RECORDS, LABELS), RECORDS


def changed(estimator, X):
    return lambda: estimator.fit(X, LABELS).unlearn_one(X[0], "x").decay(0.5).learn_one(X[0], "w"), X


VERSION_2_MODELS = VERSION_1_MODELS | {
    "text-corrected": fitted(nbfast.TextNB(), TYPED_TEXTS),
    "text-changed": changed(nbfast.TextNB(), TEXTS),
    "gaussian-changed": changed(nbfast.GaussianNB(), COUNTS),
    "mixed-notes": fitted(nbfast.MixedNB(), NOTES),
    "mixed-changed": changed(nbfast.MixedNB(), NOTES),
    "auto-notes": fitted(nbfast.AutoNB(class_prior=[0.5, 0.3, 0.2]), NOTES),
    "auto-tables": fitted(nbfast.AutoNB(), MANY[:400], MANY_LABELS[:400]),
    "auto-two-classes": fitted(nbfast.AutoNB(), MANY, MANY_LABELS == 1),
    "decision-costs": decision(costs={"x": {"y": 4, "ask": 0.1}, "y": {"ask": 0.1}}, otherwise="ask"),
    "decision-thresholds": decision(thresholds={"y": 0.2}),
}
MODELS = VERSION_2_MODELS | {
    "mixed-kernel": changed(nbfast.MixedNB(columns={0: "kernel"}), COUNTS),
    "mixed-exported": changed(nbfast.MixedNB(), EXPORTED),
    "auto-exported": fitted(nbfast.AutoNB(), EXPORTED),
    "text-compact": (lambda: nbfast.TextNB().fit(TYPED_TEXTS, LABELS).compact(4000), TYPED_TEXTS),
    "auto-codes": fitted(nbfast.AutoNB(), CODED, CODED_LABELS),
    "auto-naive-dates": fitted(nbfast.AutoNB(structure="naive"), NOTES),
    "auto-kernel": fitted(nbfast.AutoNB(columns={0: "kernel"}), COUNTS),
}
NAMES = {1: list(VERSION_1_MODELS), 2: list(VERSION_2_MODELS), 3: list(MODELS)}  # by format version


def answers(model, X):
    """What the model says about the first rows, as JSON holds it."""
    why = model.explain(X.iloc[1] if isinstance(X, pd.DataFrame) else X[1])
    return {
        "labels": [str(label) for label in model.predict(X[:6])],
        "log_proba": model.predict_log_proba(X[:6]).astype(float).clip(-1e300).ravel().tolist(),
        "joint": getattr(model, "estimator", model)
        .predict_joint_log_proba(X[:2])
        .astype(float)
        .clip(-1e300)
        .ravel()
        .tolist(),
        "baseline": why.baseline,
        "contributions": {str(feature): odds for feature, odds in why.contributions.items()},
    }


def pinned_answers(version):
    path = FOLDER / f"v{version}-answers.json"
    return json.loads(path.read_text("utf-8")) if path.exists() else {}


def pin(version, *again):
    pinned = pinned_answers(version)
    for name in NAMES[int(version)]:
        make, X = MODELS[name]
        path = FOLDER / f"v{version}-{name}.nbfast"
        if not path.exists():
            make().save(path)
        if name in again or name not in pinned:
            pinned[name] = answers(nbfast.load(path), X)
    lines = [f"{json.dumps(name)}: {json.dumps(found, ensure_ascii=False)}" for name, found in pinned.items()]
    (FOLDER / f"v{version}-answers.json").write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")


if __name__ == "__main__":
    pin(*sys.argv[1:])
