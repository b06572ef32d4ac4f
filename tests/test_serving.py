"""A model in a long-lived process with many threads."""

import contextlib
import gc
import http.client
import json
import os
import socket
import subprocess
import sys
import tracemalloc
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp
from cases import CASES, LABELS, RECORDS, fitted

import nbfast

each_case = pytest.mark.parametrize("name", CASES)


@pytest.fixture
def eager_switching():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(interval)


@each_case
def test_a_prediction_sees_the_old_model_or_the_new(name, eager_switching):
    (model, X), labelings = fitted(name), [LABELS, np.arange(60) // 20]

    def answers():
        return model.predict_proba_one(X[1]), model.predict(X).tolist(), model.explain(X[1])

    expected = list(zip(*(model.fit(X, labels) and answers() for labels in labelings), strict=True))
    with ThreadPoolExecutor(3) as pool:
        served = [pool.submit(answers) for _ in range(100)]
        while not served[-1].done():
            for labels in labelings:
                model.fit(X, labels)
    assert all(answer in either for future in served for answer, either in zip(future.result(), expected, strict=True))


@pytest.mark.parametrize("name", ["gaussian", "categorical", "mixed", "text"])
def test_concurrent_partial_fits_lose_no_rows(name, eager_switching):
    make, X = CASES[name]
    make = (lambda: nbfast.TextNB(model="complement")) if name == "text" else make  # only counts ignore the order
    model = make().partial_fit(X[:6], LABELS[:6], ["x", "y", "z"])  # the first rows fix the kinds of a table's columns
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda i: model.partial_fit(X[i : i + 1], LABELS[i : i + 1]), range(6, 60)))
    assert model.class_count_.tolist() == [20, 20, 20]
    np.testing.assert_allclose(model.predict_proba(X), make().partial_fit(X, LABELS, LABELS).predict_proba(X))


@each_case
def test_calls_leak_nothing(name):
    model, X = fitted(name)
    rows = [X[1], X[1] * 300 + "é"] if name.startswith("text") else [X[1]]
    rows += [X[1].tolist(), sp.csr_matrix(X[1])] if isinstance(X, np.ndarray) else []

    def calls(times):
        for _ in range(times):
            for row in rows:
                model.predict_one(row), model.predict_proba_one(row)
            model.predict(X[:1]), model.predict_proba(X[:1])
        for _ in range(times // 20):
            model.predict(X)
            with contextlib.suppress(ValueError):
                model.predict_one([1, "x"])
        gc.collect()
        (getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache)()  # it keeps method names
        return tracemalloc.get_traced_memory()[0], sys.getrefcount(rows[0]), sys.getrefcount(model.predict(X).dtype)

    tracemalloc.start()
    try:
        rounds = [calls(700) for _ in range(4)]
    finally:
        tracemalloc.stop()
    # Python's own caches grow now and then, but a leak grows in every round.
    assert (np.abs(np.diff(rounds, axis=0)).min(axis=0) < [4000, 20, 20]).all()


@each_case
def test_a_refit_frees_the_old_model_at_once(name):
    model, X = fitted(name)
    old = weakref.ref(model._fitted_model())
    gc.disable()
    try:
        model.fit(X, LABELS)
        assert old() is None
    finally:
        gc.enable()


@pytest.mark.parametrize("imports", ["nbfast, threadpoolctl", "threadpoolctl, nbfast"])
def test_threadpoolctl(python, imports):
    code = f"""
import {imports}
with threadpoolctl.threadpool_limits(1):
    print(nbfast.runtime_info()["threads"], end=" ")
print([pool["num_threads"] for pool in threadpoolctl.threadpool_info() if pool["user_api"] == "nbfast"])
"""
    assert python(code, NBFAST_NUM_THREADS="3") == "1 [3]"


def test_the_service_under_gunicorn(tmp_path):
    pytest.importorskip("gunicorn")
    model = fitted("mixed")[0]
    model.save(tmp_path / "model.nbfast")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        options = f"--preload --workers 2 --threads 4 --bind fd://{listener.fileno()}".split()
        server = subprocess.Popen(
            [
                sys.executable,
                "-m",
                "gunicorn",
                *options,
                "--pythonpath",
                Path(__file__).parent.parent / "examples",
                "service:app",
            ],
            cwd=tmp_path,
            env=os.environ | {"MODEL": "model.nbfast", "HOME": str(tmp_path)},
            pass_fds=[listener.fileno()],
        )

        def post(row):
            with contextlib.closing(http.client.HTTPConnection(*listener.getsockname(), timeout=120)) as connection:
                connection.request("POST", "/", json.dumps(row))
                response = connection.getresponse()
                return response.status, json.load(response)

        try:
            with ThreadPoolExecutor(8) as pool:
                *answers, refusal = pool.map(post, [*RECORDS, RECORDS[1] | {"size": "big"}])
        finally:
            server.terminate()
            server.wait()
    assert [answer["probabilities"] for _, answer in answers] == [model.predict_proba_one(row) for row in RECORDS]
    assert refusal[0] == 400 and "'size'" in refusal[1]["error"]
