"""Threads, instruction sets, imports and signals."""

import os
import pickle
import shutil
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp
from twins import FIVE, sample

import nbfast
from nbfast import _core
from nbfast._util.runtime import cgroup_quotas

INFO = "import nbfast; print(nbfast.runtime_info()[{!r}])"
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")


@pytest.mark.parametrize("kind", FIVE)
@pytest.mark.parametrize("shape, form", [((90_000, 24, 3), np.array), ((600, 3000, 20), sp.csr_array)])
def test_the_same_bits_on_any_number_of_threads(kind, shape, form):
    X, y = sample(*shape)
    X, weights, results = form(X), np.random.default_rng(0).random(len(y)), set()
    for threads in 1, 2, 7:
        nbfast.set_num_threads(threads)
        model = kind().fit(X, y, weights)
        results.add((pickle.dumps(model), model.predict_log_proba(X).tobytes()))
    assert len(results) == 1
    assert any(thread.name.startswith("nbfast") for thread in threading.enumerate())


def test_arrays_need_only_numpy_and_small_jobs_no_threads(python):
    code = """
import sys, threading, nbfast
for name in "Gaussian", "Multinomial", "Complement", "Bernoulli", "Categorical":
    getattr(nbfast, name + "NB")().fit([[0], [1]], ["a", "b"]).score([[0], [1]], ["a", "b"])
slow = {"sklearn", "scipy", "pandas", "safetensors", "numpy.ma"}
print(slow & set(sys.modules), threading.active_count())
"""
    assert python(code) == "set() 1"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux moves helpers")
def test_leaving_a_core_keeps_the_affinity():
    allowed = os.sched_getaffinity(0)
    try:
        for cores in allowed, {min(allowed)}:
            os.sched_setaffinity(0, cores)
            core = _core.current_core()
            assert core in cores
            _core.leave_core(core)
            assert os.sched_getaffinity(0) == cores
    finally:
        os.sched_setaffinity(0, allowed)


def test_thread_settings(python):
    assert python(INFO.format("threads"), NBFAST_NUM_THREADS="5", OMP_NUM_THREADS="3") == "5"
    assert python(INFO.format("threads"), OMP_NUM_THREADS="3,2") == "3"
    assert "NBFAST_NUM_THREADS" in python("import nbfast", fails=True, NBFAST_NUM_THREADS="many")
    nbfast.set_num_threads(np.int64(3))
    for bad in 0, -1, 2.5, True, "2", 10**9:
        with pytest.raises(ValueError, match="number of threads"):
            nbfast.set_num_threads(bad)
    assert nbfast.runtime_info()["threads"] == 3


def test_cgroup_quotas(tmp_path):
    files = {
        "member": "4:memory:/other\n3:cpu,cpuacct:/old\n2:cpuset:/other\n0::/pod/app\n",
        "cpu.max": "max 100000\n",
        "pod/cpu.max": "150000 100000\n",
        "cpu/cpu.cfs_quota_us": "-1\n",
        "cpu/cpu.cfs_period_us": "100000\n",
        "cpu/other/cpu.cfs_quota_us": "100000\n",
        "cpu/other/cpu.cfs_period_us": "100000\n",
        "cpu/pod/cpu.cfs_quota_us": "100000\n",
        "cpu/pod/cpu.cfs_period_us": "100000\n",
        "cpu/old/cpu.cfs_quota_us": "400000\n",
        "cpu/old/cpu.cfs_period_us": "100000\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert sorted(cgroup_quotas(tmp_path, tmp_path / "member")) == [2, 4]


def test_instruction_set_settings(python):
    assert python(INFO.format("isa")) == nbfast.runtime_info()["available_isas"][-1]
    assert python(INFO.format("isa"), NBFAST_ISA="baseline") == "baseline"
    assert "NBFAST_ISA must be one of" in python("import nbfast", fails=True, NBFAST_ISA="mmx")


def test_the_unbuilt_source_says_what_to_do(python, tmp_path):
    shutil.copytree(Path(__file__).parent.parent / "nbfast", tmp_path / "nbfast")
    code = "import sys; sys.meta_path = [f for f in sys.meta_path if 'Meson' not in repr(f)]; import nbfast"
    assert "pip install ." in python(code, fails=True)


@posix_only
def test_threads_work_after_fork(python):
    code = """
import os, signal, threading, numpy as np, nbfast
X, y = np.random.default_rng(0).normal(size=(200_000, 20)), np.arange(200_000) % 5
model = nbfast.GaussianNB().fit(X, y)
expected = model.predict(X)
if os.fork() == 0:
    signal.alarm(60)
    os._exit(0 if (model.fit(X, y).predict(X) == expected).all() and threading.active_count() == 2 else 1)
print(os.wait()[1])
"""
    assert python(code, NBFAST_NUM_THREADS="2") == "0"


@posix_only
@pytest.mark.parametrize("held", ["the model", "a cached value"])
def test_a_fork_while_another_thread_is_inside_a_call(python, held):
    code = f"""
import os, signal, threading, nbfast
inside, parent = threading.Event(), os.getpid()
def wait_in_parent():
    if os.getpid() == parent and threading.current_thread().daemon:
        inside.set()
        threading.Event().wait()
def tokens(text):
    wait_in_parent()
    return text.split()
class Cell:
    def __str__(self):
        wait_in_parent()
        return "cell"
if {held!r} == "the model":
    model, X = nbfast.TextNB(tokens=tokens), ["a", "b"]
else:
    model, X = nbfast.MixedNB(), [[Cell()], ["b"]]
model.fit(X, [0, 1])
threading.Thread(target=model.partial_fit, args=(X, [0, 1]), daemon=True).start()
inside.wait()
if os.fork() == 0:
    signal.alarm(20)
    os._exit(int(model.partial_fit(X, [0, 1]).class_count_.sum() != 4))
print(os.wait()[1])
"""
    assert python(code) == "0"


@posix_only
@pytest.mark.parametrize("call", ["fit(X, y)", "predict(X)"])
def test_ctrl_c_stops_a_call_that_would_take_hours(python, call):
    code = f"""
import signal, numpy as np, nbfast
X, y = np.broadcast_to(np.float32(1), (10**7, 10**6)), np.zeros(10**7, bool)
model = nbfast.GaussianNB().fit(X[:2], ["a", "b"])
signal.signal(signal.SIGALRM, signal.default_int_handler)
signal.setitimer(signal.ITIMER_REAL, 0.5)
try:
    model.{call}
except KeyboardInterrupt:
    print(model.predict(X[:2]).tolist())
"""
    assert python(code, NBFAST_NUM_THREADS="2") == "['a', 'a']"


def test_input_that_changes_during_a_call_cannot_crash_it():
    X, y = sample(50_000, 8, 3)
    matrix, model, done = sp.csr_array(X), nbfast.CategoricalNB().fit(X, y), threading.Event()
    expected, arrays = model.predict(X), [X.reshape(-1), matrix.indices, matrix.indptr]

    def vandalize():
        while not done.is_set():
            for array in arrays:
                kept, array[30_000] = array[30_000], 2**30
                os.sched_yield() if sys.platform == "linux" else None
                array[30_000] = kept

    thread = threading.Thread(target=vandalize)
    thread.start()
    try:
        for source in [X, matrix] * 10:
            try:
                assert (model.predict(source) == expected).all()
            except ValueError:
                continue
    finally:
        done.set()
        thread.join()
