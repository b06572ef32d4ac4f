"""TextNB on real text: Wang and Manning's baselines, and the default beside a linear SVM, fastText and Vowpal Wabbit.

python benchmarks/text.py DATA
"""

import argparse
import random
import re
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import fasttext
import numpy as np
import pandas as pd
import vowpalwabbit
from common import best_seconds, duration, machine, markdown, newsgroups, sentences
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import LinearSVC

from nbfast import TextNB

# The files, and the accuracy that Wang and Manning (2012) report with unigrams and with bigrams.
REPORTED = {
    "Sentence polarity": (["rt_polarity/rt-polarity.pos.gz", "rt_polarity/rt-polarity.neg.gz"], (77.9, 79.0)),
    "Subjectivity": (["subjectivity/quote.tok.gt9.5000.gz", "subjectivity/plot.tok.gt9.5000.gz"], (92.6, 93.6)),
}

TRAINING_ROWS = {"surnames": 13_374, "finnish_topics": 701, "hwu64_10shot": 640, "banking77": 10_003}


def baselines(data):
    for name, (files, reported) in REPORTED.items():
        texts, y = sentences(*(data / file for file in files))
        for longest, theirs in enumerate(reported, 1):
            model = TextNB(ngram_range=(1, longest), model="multinomial", alpha=1.0, calibrate=False)
            ours = 100 * cross_val_score(model, texts, y, cv=StratifiedKFold(10, shuffle=True, random_state=0)).mean()
            yield name, longest, theirs, round(ours, 1)


class FastText:
    """fastText with word pairs, on lowercased words and marks. Its defaults need more passes on small corpora."""

    def fit(self, texts, y):
        with tempfile.TemporaryDirectory() as folder:
            lines = [f"__label__{label} {self.words(text)}\n" for text, label in zip(texts, y, strict=True)]
            random.Random(0).shuffle(lines)
            (path := Path(folder) / "train.txt").write_text("".join(lines), "utf-8")
            self.model = fasttext.train_supervised(str(path), wordNgrams=2, epoch=25, lr=1.0, thread=2, verbose=0)
        return self

    @staticmethod
    def words(text):
        return " ".join(re.findall(r"\w+|\S", text.lower()))

    def predict(self, texts):
        labels, _ = self.model.predict([self.words(text) for text in texts])
        return np.array([label.removeprefix("__label__") for (label,) in labels])


MODELS = {
    "TextNB()": TextNB,
    'TextNB(model="complement")': lambda: TextNB(model="complement"),
    "scikit-learn, MultinomialNB": lambda: make_pipeline(CountVectorizer(), MultinomialNB()),
    "scikit-learn, LinearSVC": lambda: make_pipeline(
        TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True), LinearSVC()
    ),
    "fastText": FastText,
}


def measure(name, data):
    """One model's row, in a process of its own so that the peak of memory is its own too."""
    (texts, y), (new, new_y) = newsgroups(data, "train"), newsgroups(data, "test")
    model, start = MODELS[name](), time.perf_counter()
    model.fit(texts, y)
    fit = time.perf_counter() - start
    accuracy = np.mean(model.predict(new).astype(str) == new_y.astype(str))
    (latency,) = best_seconds([lambda: [model.predict([text]) for text in new[::75]]])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return name, f"{accuracy:.1%}", duration(fit), duration(latency / len(new[::75])), f"{peak:,.0f} MB"


class VowpalWabbit:
    """One pass, one class against all, with word pairs."""

    def fit(self, texts, y):
        self.classes, labels = np.unique(y, return_inverse=True)
        self.model = vowpalwabbit.Workspace(f"--oaa {len(self.classes)} --ngram 2 -b 24 --quiet")
        for row in np.random.default_rng(0).permutation(len(y)):
            self.model.learn(f"{labels[row] + 1} {self.features(texts[row])}")
        return self

    @staticmethod
    def features(text):
        return "| " + " ".join(re.findall(r"\w+", text.lower()))

    def predict(self, texts):
        return self.classes[[self.model.predict(self.features(text)) - 1 for text in texts]]


def words_and_characters():
    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, token_pattern=r"\w+")
    characters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
    return make_pipeline(make_union(words, characters), LinearSVC())


def file_bytes(save):
    with tempfile.TemporaryDirectory() as folder:
        save(str(path := Path(folder) / "model"))
        return path.stat().st_size


def short_texts(data):
    """Return a row for each model, with its accuracy on sets of short texts, and its costs on the last."""
    rows = {}
    for name, cut in TRAINING_ROWS.items():
        frame = pd.read_csv(data / name / f"{name}.csv.gz", dtype=str, keep_default_na=False)
        texts, y, new = frame.text[:cut].tolist(), frame.label[:cut].to_numpy(str), frame[cut:]

        def note(title, model, fit, save=None, new=new):
            asked = new.text.tolist()
            accuracy = np.mean(model.predict(asked) == new.label)
            (batch,) = best_seconds([lambda: model.predict(asked)], rounds=1)
            costs = duration(fit), duration(batch / len(asked)), f"{file_bytes(save) / 1000:,.0f} kB" if save else ""
            rows[title] = [*rows.get(title, [])[: -len(costs)], f"{accuracy:.1%}", *costs]

        ours, fast, svm, wabbit = models = TextNB(), FastText(), words_and_characters(), VowpalWabbit()
        fits = [best_seconds([partial(model.fit, texts, y)], rounds=0)[0] for model in models]
        note("TextNB()", ours, fits[0], ours.save)
        small = ours.compact(200_000)
        note("Its compact(200_000)", small, fits[0], small.save)
        note("Linear SVM, words and characters", svm, fits[2])
        note("fastText", fast, fits[1], fast.model.save_model)
        fast.model.quantize(cutoff=20_000, qnorm=True, verbose=0)
        note("fastText, quantized", fast, fits[1], fast.model.save_model)
        note("Vowpal Wabbit", wabbit, fits[3], wabbit.model.save)
    return [(title, *row) for title, row in rows.items()]


def main(data):
    print(machine(), end="\n\n")
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        rows = list(pool.map(measure, MODELS, [data] * len(MODELS)))
    print(markdown(["20 Newsgroups", "Accuracy", "Fit", "One post", "Peak of the process"], rows))

    print(markdown(["Accuracy", *TRAINING_ROWS, "Fit", "A text in a batch", "File"], short_texts(data)))

    rows = list(baselines(data))
    print(markdown(["Data", "Longest n-gram", "Reported, %", "TextNB, %"], rows))
    return any(abs(ours - theirs) > 1 for *_, theirs, ours in rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder laid out as docs/performance.md says")
    sys.exit(main(parser.parse_args().data))
