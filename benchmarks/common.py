"""Timing, tables and real data, for all the benchmarks."""

import gzip
import json
import platform
import time
import timeit
import tracemalloc
from importlib.metadata import version
from pathlib import Path

import numpy as np

import nbfast

ADULT_COLUMNS = [
    *["age", "workclass", "fnlwgt", "education", "education_num", "marital_status", "occupation", "relationship"],
    *["race", "sex", "capital_gain", "capital_loss", "hours_per_week", "native_country", "income"],
]


def best_seconds(calls, rounds=3, budget=0.05, pause=0):
    """The least time of each call, over rounds that take turns so that noise hits all alike.

    The pause before each round lets the threads of BLAS and onnxruntime, which spin after a call, fall asleep.
    """
    timers = [call if isinstance(call, timeit.Timer) else timeit.Timer(call) for call in calls]
    best = [timer.timeit(1) for timer in timers]
    for turn in range(rounds):
        time.sleep(pause)
        for i, timer in enumerate(timers):
            if turn == 0 or best[i] < 0.6:
                number = max(1, int(0.002 / best[i]))
                repeat = min(9, max(2, int(budget / (best[i] * number))))
                best[i] = min(best[i], min(timer.repeat(repeat, number)) / number)
    return best


def peak_bytes(call):
    """Of what Python and NumPy allocate, which is all that nbfast and scikit-learn do."""
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def on_threads(threads, call):
    return timeit.Timer(call, setup=lambda: nbfast.set_num_threads(threads))


def duration(seconds):
    unit, scale = next((pair for pair in [("s", 1), ("ms", 1e-3), ("µs", 1e-6)] if seconds >= pair[1]), ("ns", 1e-9))
    return f"{float(f'{seconds / scale:.3g}'):g} {unit}"


def times(ratio):
    return f"{float(f'{ratio:.2g}'):,g}×"


def markdown(head, rows):
    return "\n".join("| " + " | ".join(map(str, row)) + " |" for row in [head, ["---"] * len(head), *rows]) + "\n"


def machine():
    info, cpuinfo = nbfast.runtime_info(), Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    cpu = next((line.partition(": ")[2] for line in lines if line.startswith("model name")), platform.processor())
    return (
        f"{cpu}, {info['threads']} threads, {info['isa']} kernels, {platform.system()}, "
        f"Python {platform.python_version()}, NumPy {np.__version__}, scikit-learn {version('scikit-learn')}"
    )


def newsgroups(folder, part):
    with gzip.open(folder / "20newsgroups" / f"{part}.jsonl.gz", "rt") as lines:
        posts = [json.loads(line) for line in lines]
    return [post["text"] for post in posts], np.array([post["label"] for post in posts])


def adult(folder, part):
    import pandas as pd

    file = folder / "adult" / f"adult.{part}.gz"
    frame = pd.read_csv(file, names=ADULT_COLUMNS, skipinitialspace=True, na_values="?", comment="|")
    return frame.drop(columns="income"), frame["income"].str.rstrip(".").to_numpy(str)


def sms(folder):
    lines = gzip.decompress((folder / "sms_spam/SMSSpamCollection.gz").read_bytes()).decode().rstrip("\n").split("\n")
    labels, texts = zip(*(line.split("\t", 1) for line in lines), strict=True)
    return list(texts), np.array(labels)


def sentences(*files):
    """A sentence a line, and a class a file."""
    parts = [gzip.decompress(file.read_bytes()).decode("latin-1").rstrip("\n").split("\n") for file in files]
    return [line for part in parts for line in part], np.repeat(range(len(parts)), list(map(len, parts)))


def made_up_table(rows, seed=0):
    """Six numeric and eight text columns, correlated through three hidden factors."""
    import pandas as pd

    rng, mixing = np.random.default_rng(seed), np.random.default_rng(99).normal(size=(3, 14))
    hidden = rng.normal(size=(rows, 3))
    values, words = hidden @ mixing + rng.normal(size=(rows, 14)), np.array([f"level {n}" for n in range(9)])
    columns = {f"x{j}": values[:, j] if j < 6 else words[values[:, j].clip(-4, 4).astype(int) + 4] for j in range(14)}
    return pd.DataFrame(columns), np.where(hidden[:, 0] + hidden[:, 1] ** 2 + rng.normal(size=rows) > 2, "yes", "no")


def made_up_texts(count, length=200, classes=20):
    """About so many words each, from a long-tailed vocabulary in which each class favours some."""
    rng, y = np.random.default_rng(0), np.arange(count) % classes
    words = np.array([f"w{n:x}" for n in range(500 * length)])
    ranks = (rng.zipf(1.2, rng.integers(length // 10, 2 * length)) for _ in y)
    return [" ".join(words[(r + (r > 30) * (r % 9 == 0) * c) % len(words)]) for r, c in zip(ranks, y, strict=True)], y
