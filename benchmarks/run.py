"""nbfast and its peers on the same data in one run. Writes results.json, results.md and speed.png.

python benchmarks/run.py [--data DATA] [--out FOLDER] [--scale 0.01] [--only MultinomialNB]
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import common
import floor
import joblib
import numpy as np
import peers
import report
from sklearn.feature_extraction.text import CountVectorizer

import nbfast

THREADS = nbfast.runtime_info()["threads"]
# Multiply-adds for a value in a fit, and for a value and a class in a prediction.
MULTIPLY_ADDS = {"GaussianNB": 2, "MultinomialNB": 1, "ComplementNB": 1, "BernoulliNB": 1, "CategoricalNB": 1}
# These peers compute in float32, or smooth in their own way.
LEAST_AGREEMENT = {"onnxruntime": 0.99, "mlpack": 0.99, "thermite-ml": 0.99, "daal4py": 0.95}


def workloads(data, scale):
    """Yields a name, the kind of model, X, y, and the rows to predict."""
    rng = np.random.default_rng(0)

    def dense(kind, rows, features, classes):
        y = rng.integers(classes, size=max(2000, int(rows * scale)))
        if kind == "GaussianNB":
            X = rng.standard_normal((len(y), features)) + 0.3 * rng.standard_normal((classes, features))[y]
        elif kind == "CategoricalNB":
            X = (rng.integers(6, size=(len(y), features)) + y[:, None]) % 8
        else:
            X = rng.poisson(rng.uniform(0.5, 2, (classes, features))[y]).astype(float)
        return f"{kind}, {len(y):,} × {features}, {classes} classes", kind, X, y, X

    for shape in (1_000_000, 16, 2), (200_000, 64, 10), (20_000, 784, 10):
        yield dense("GaussianNB", *shape)
    for kind in "MultinomialNB", "ComplementNB", "BernoulliNB":
        yield dense(kind, 200_000, 128, 10)
    yield dense("CategoricalNB", 1_000_000, 20, 4)
    if data:
        names = "20 Newsgroups", "SMS", "Adult"
        (texts, y), new = common.newsgroups(data, "train"), common.newsgroups(data, "test")[0]
        messages, table, new_rows = common.sms(data), common.adult(data, "data"), common.adult(data, "test")[0]
    else:
        names = "made-up texts", "made-up messages", "made-up table"
        texts, y = common.made_up_texts(max(200, int(10_000 * scale)))
        messages = common.made_up_texts(max(200, int(5000 * scale)), length=15, classes=2)
        table = common.made_up_table(max(500, int(32_000 * scale)))
        new, new_rows = texts, table[0]
    words = CountVectorizer()
    yield f"MultinomialNB, sparse {names[0]}", "MultinomialNB", words.fit_transform(texts), y, words.transform(new)
    yield f"TextNB, {names[0]}", "TextNB", texts, y, new
    yield f"TextNB, {names[1]}", "TextNB", *messages, messages[0]
    yield f"MixedNB, {names[2]}", "MixedNB", *table, new_rows


def check_answers(entrants, kind, X):
    expected = entrants["nbfast"].predict(X[:2000])
    for name, entrant in entrants.items():
        if entrant.predict and kind != "MixedNB":  # there the peer is another model
            agreement = np.mean(np.ravel(entrant.predict(X[:2000])) == expected)
            if agreement < LEAST_AGREEMENT.get(name, 0.9995):
                sys.exit(f"{name} agrees with nbfast on only {agreement:.2%} of the labels")


def percentiles(call):
    """The median and 99th percentile of single calls, each with one reading of the clock."""
    stamps, end = [], time.perf_counter() + 0.2
    while len(stamps) < 200 or time.perf_counter() < end:
        start = time.perf_counter_ns()
        call()
        stamps.append(time.perf_counter_ns() - start)
    return (np.percentile(stamps, [50, 99]) / 1e9).tolist()


def work_of(kind, job, X, y):
    """A dense job's bytes, and its multiply-adds as float64 ones. Labels of all but codes are decided in float32."""
    classes = int(y.max()) + 1
    beside = 8 * len(X) * (classes if job == "proba" else 1)  # the result, or a fit's labels
    share = 0.5 if job == "predict" and kind != "CategoricalNB" else 1
    return X.nbytes + beside, X.size * MULTIPLY_ADDS[kind] * (1 if job == "fit" else classes * share)


def timed(calls):
    """Each of the calls in turn, with a rest for spinning threads before each round."""
    return dict(zip(calls, common.best_seconds(calls.values(), budget=0.1, pause=0.15), strict=True))


def race(name, kind, X, y, new, probes):
    entrants = {"nbfast": peers.ours(kind, X, y)} | {peer: enter(kind, X, y) for peer, enter in peers.INSTALLED.items()}
    entrants = {peer: entrant for peer, entrant in entrants.items() if entrant}
    check_answers(entrants, kind, new)
    for job in "fit", "predict", "proba":
        calls = {peer: getattr(entrant, job) for peer, entrant in entrants.items() if getattr(entrant, job)}
        calls = {peer: call if job == "fit" else partial(call, new) for peer, call in calls.items()}
        own = {
            "one thread": common.on_threads(1, calls["nbfast"]),
            "nbfast": common.on_threads(THREADS, calls["nbfast"]),
        }
        limits = dict(enumerate(probes.calls if isinstance(X, np.ndarray) else []))
        seconds = timed(own | limits | {peer: call for peer, call in calls.items() if peer != "nbfast"})
        yield {
            "workload": name,
            "job": job,
            "one_thread": seconds.pop("one thread"),
            "floor": probes.floor(list(map(seconds.pop, limits)), *work_of(kind, job, X, y)) if limits else None,
            "seconds": seconds,
            "peak_bytes": {peer: common.peak_bytes(calls[peer]) for peer in ("nbfast", "scikit-learn")},
        }
    latencies = {peer: percentiles(entrant.one(new)) for peer, entrant in entrants.items() if entrant.one}
    medians, tails = ({peer: pair[part] for peer, pair in latencies.items()} for part in (0, 1))
    yield {"workload": name, "job": "one row", "seconds": medians, "p99": tails}
    for rows in (size for size in report.BATCHES if size <= (len(new) if isinstance(new, list) else new.shape[0])):
        calls = {peer: partial(entrant.predict, new[:rows]) for peer, entrant in entrants.items() if entrant.predict}
        yield {"workload": name, "batch": rows, "seconds": timed(calls)}


def first_prediction():
    """From starting Python to one label, from a saved model."""
    X, y = np.random.default_rng(0).normal(size=(100, 16)), np.arange(100) % 2
    with tempfile.TemporaryDirectory() as folder:
        nbfast.GaussianNB().fit(X, y).save(Path(folder) / "nbfast.model")
        joblib.dump(peers.sklearn_model("GaussianNB").fit(X, y), Path(folder) / "joblib.model")
        program = "import {0}; {0}.load('{0}.model').predict([[0.0] * 16])"
        starts = [
            partial(subprocess.run, [sys.executable, "-c", program.format(m)], cwd=folder, check=True)
            for m in ("nbfast", "joblib")
        ]
        return dict(zip(["nbfast", "scikit-learn"], common.best_seconds(starts), strict=True))


def main(data, out, scale, only=""):
    probes, results = floor.Probes(THREADS), []
    for workload in workloads(data, scale):
        if only in workload[0]:
            print(f"{workload[0]} ...", file=sys.stderr, flush=True)
            results += race(*workload, probes)
    if not results:
        sys.exit(f"No workload has {only!r} in its name.")
    everything = {
        "machine": common.machine(),
        "peers": list(peers.INSTALLED),
        "first_prediction": first_prediction(),
        "jobs": [result for result in results if "job" in result],
        "batches": [result for result in results if "batch" in result],
    }
    out.mkdir(parents=True, exist_ok=True)
    (out / "results.json").write_text(json.dumps(everything, indent=1))
    (out / "results.md").write_text(report.tables(everything), "utf-8")
    report.chart(everything).savefig(out / "speed.png", dpi=110)
    print(report.tables(everything), f"Written to {out}", sep="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="a folder laid out as docs/performance.md says")
    parser.add_argument("--out", type=Path, default=Path("build/benchmarks"))
    parser.add_argument("--scale", type=float, default=1, help="of the made-up data's rows")
    parser.add_argument("--only", default="", help="run the workloads with this in their name")
    main(**vars(parser.parse_args()))
