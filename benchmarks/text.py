"""TextNB on real text: Wang and Manning's baselines, and the default beside a linear SVM and fastText.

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
from pathlib import Path

import fasttext
import numpy as np
from common import best_seconds, duration, machine, markdown, newsgroups, sentences
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from nbfast import TextNB

# The files, and the accuracy that Wang and Manning (2012) report with unigrams and with bigrams.
REPORTED = {
    "Sentence polarity": (["rt_polarity/rt-polarity.pos.gz", "rt_polarity/rt-polarity.neg.gz"], (77.9, 79.0)),
    "Subjectivity": (["subjectivity/quote.tok.gt9.5000.gz", "subjectivity/plot.tok.gt9.5000.gz"], (92.6, 93.6)),
}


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


def main(data):
    print(machine(), end="\n\n")
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        rows = list(pool.map(measure, MODELS, [data] * len(MODELS)))
    print(markdown(["20 Newsgroups", "Accuracy", "Fit", "One post", "Peak of the process"], rows))

    rows = list(baselines(data))
    print(markdown(["Data", "Longest n-gram", "Reported, %", "TextNB, %"], rows))
    return any(abs(ours - theirs) > 1 for *_, theirs, ours in rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder laid out as docs/performance.md says")
    sys.exit(main(parser.parse_args().data))
