"""Learning one example at a time against river, and a soak of a long stream whose words drift.

python benchmarks/learning.py DATA [--soak MESSAGES]
"""

import argparse
import time
from collections import deque
from pathlib import Path

import numpy as np
import psutil
from common import duration, machine, markdown, newsgroups, sms, times
from river import feature_extraction, naive_bayes

import nbfast


def cases(data):
    """Yield a name, our model and rows, river's model and rows, and the labels."""
    y = np.arange(6000) % 3
    X = np.random.default_rng(0).normal(size=(6000, 16)) + y[:, None]
    dicts = [{f"x{j}": value for j, value in enumerate(row)} for row in X.tolist()]
    yield "GaussianNB, an array of 16", nbfast.GaussianNB(), list(X), naive_bayes.GaussianNB(), dicts, y
    yield "MixedNB, a dict of 16", nbfast.MixedNB(), dicts, naive_bayes.GaussianNB(), dicts, y
    for name, (texts, y) in {"an SMS": sms(data), "a newsgroup post": newsgroups(data, "train")}.items():
        order = np.random.default_rng(0).permutation(len(y))
        texts, theirs = [texts[i] for i in order], feature_extraction.BagOfWords(ngram_range=(1, 2))
        yield f"TextNB, {name}", nbfast.TextNB(), texts, theirs | naive_bayes.MultinomialNB(), texts, y[order]


def seconds_each(model, rows, labels):
    """Learn a third of the rows. Return the mean time to learn the next third, and to ask and learn the last."""
    examples, third, means = list(zip(rows, labels, strict=True)), len(rows) // 3, []
    for part in range(3):
        start = time.perf_counter()
        for row, label in examples[part * third : (part + 1) * third]:
            if part == 2:
                model.predict_one(row)
            model.learn_one(row, label)
        means.append((time.perf_counter() - start) / third)
    return means[1:]


def drifting_messages(count):
    """Yield (text, label). The words in use move on by one with every tenth message."""
    rng = np.random.default_rng(0)
    for start in range(0, count, 10_000):
        numbers = np.arange(start, start + 10_000)
        words = numbers[:, None] // 10 + (rng.random((10_000, 8)) ** 3 * 2000).astype(int)
        for number, row in zip(numbers.tolist(), words.tolist(), strict=True):
            yield " ".join([f"w{word}" for word in row]), number % 2


def soak(count, forgets_by):
    """Return the process's largest size in MB, in each fifth of the stream."""
    model, window, process, sizes = nbfast.TextNB(), deque(), psutil.Process(), [0] * 5
    for number, (text, label) in enumerate(drifting_messages(count)):
        model.learn_one(text, label)
        if forgets_by == "unlearn_one":
            window.append((text, label))
            if len(window) > 20_000:
                model.unlearn_one(*window.popleft())
        elif number % 20_000 == 0:
            model.decay(0.1)
        if number % 5000 == 0:
            sizes[5 * number // count] = max(sizes[5 * number // count], process.memory_info().rss // 10**6)
    return sizes


def main(data):
    rows = []
    for name, ours, our_rows, theirs, their_rows, y in cases(data):
        pairs = zip(seconds_each(ours, our_rows, y.tolist()), seconds_each(theirs, their_rows, y.tolist()), strict=True)
        rows.append((name, *(f"{duration(mine)}, {times(peer / mine)}" for mine, peer in pairs)))
    print(markdown(["One example", "Learn", "Ask, then learn"], rows))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder laid out as docs/performance.md says")
    parser.add_argument("--soak", type=int, help="the number of messages, a multiple of 10,000")
    arguments = parser.parse_args()
    print(machine(), end="\n\n")
    if arguments.soak:
        for method in "unlearn_one", "decay":
            print(f"Forgetting by {method}, MB in each fifth: {soak(arguments.soak, method)}", flush=True)
    else:
        main(arguments.data)
