"""Runs the examples, and every Python snippet of the manual with the output that it shows."""

import doctest
import inspect
import io
import re
import shutil
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

import dask.array
import pytest
import sklearn
import twins
import typed_usage

import nbfast
import nbfast.dask

ROOT = Path(__file__).parent.parent
INHERITED = {*dir(Mapping), *dir(Sequence)}
PAGES = [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if ">>>" in page.read_text("utf-8")]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_snippets(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    snippets = "\n".join(re.findall(r"```pycon\n(.*?)```", page.read_text("utf-8"), re.DOTALL))
    test = doctest.DocTestParser().get_doctest(snippets, {}, page.name, str(page), 0)
    assert_passes(test)


def assert_passes(test):
    report = io.StringIO()
    results = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE).run(
        test, out=report.write
    )
    assert results.attempted and not results.failed, report.getvalue()


def public_calls():
    """Every public function and class, and each method once."""
    found = {name: getattr(nbfast, name) for name in nbfast.__all__}
    found |= {f"dask.{name}": getattr(nbfast.dask, name) for name in nbfast.dask.__all__}
    for owner in [value for value in found.values() if inspect.isclass(value) and not issubclass(value, Exception)]:
        methods = {name: getattr(owner, name) for name in dir(owner) if name[0] != "_" and name not in INHERITED}
        found |= {name: method for name, method in methods.items() if callable(method)}
    return found


@pytest.mark.parametrize("name", public_calls())
def test_docstrings_have_their_sections_and_a_true_example(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    call = public_calls()[name]
    text = inspect.getdoc(call)
    if not inspect.isclass(call):
        assert "\nReturns\n-------\n" in text
    if name not in ("Drift", "Explanation", "Explanations", "NotFittedError"):  # users do not make these themselves
        described = text.partition("\nParameters\n----------\n")[2].partition("\nExamples\n")[0]
        assert all(
            re.search(rf"\b{each}\b", described) for each in inspect.signature(call).parameters.keys() - {"self"}
        )
    test = doctest.DocTestParser().get_doctest(
        text, {"nbfast": nbfast, "sklearn": sklearn, "dask": dask}, name, None, 0
    )
    assert_passes(test)


def test_the_typed_program_runs_and_uses_every_public_name(tmp_path):
    typed_usage.matrices(tmp_path), typed_usage.tables_and_texts(), typed_usage.on_dask(), typed_usage.runtime()
    typed_usage.decisions()
    source = inspect.getsource(typed_usage)
    assert [name for name in nbfast.__all__ if f"nbfast.{name}" not in source] == []


def test_the_smoke_test_of_the_wheels(python):
    tests = str(ROOT / "tests")
    assert "works on Python" in python(f"import sys; sys.path.insert(0, {tests!r}); import smoke; smoke.main()")


def test_the_column_kind_in_the_contributors_guide(python):
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/contributing.md").read_text("utf-8"), re.DOTALL)
    code = f"""
from dataclasses import dataclass
import numpy as np, nbfast
from nbfast._columns.gaussian import Encoder, Gaussian, GaussianCounter, Notation, NumberEncoder
from nbfast._input.encoders import Array, Column, Floats, Rule
{example}
rows, y = [{{"area": n * n}} for n in (1, 2, 3, 7, 8, 9)], [0, 0, 0, 1, 1, 1]
parts = [nbfast.MixedNB(columns={{"area": "root"}}).fit(rows[at::2], y[at::2]) for at in (0, 1)]
nbfast.merge(parts).save("model")
model, auto = nbfast.load("model"), nbfast.AutoNB(columns={{"area": "root"}}).fit(rows, y)
print(model.tables_["area"][1]["mean"], model.explain({{"area": 50}}).values, auto.bin_edges_["area"][2])
"""
    assert python(code) == "8.0 {'area': 50} 25.0"


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\(([^):#]+)[)#]", page.read_text("utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"


def test_the_first_example(python):
    output = python(f"import runpy; runpy.run_path({str(ROOT / 'examples/digits.py')!r}, run_name='__main__')")
    accuracies = re.findall(r"NB +([\d.]+)% +([\d.]+)%", output)
    assert len(accuracies) == 5 and all(ours == theirs and float(ours) > 75 for ours, theirs in accuracies)


@pytest.mark.skipif(not shutil.which("cc") or sys.platform == "win32", reason="the floor is measured with gcc or clang")
def test_the_benchmark_runs_without_real_data(python, tmp_path):
    python(f"""
import runpy, sys
sys.path.insert(0, {str(ROOT / "benchmarks")!r})
import common
timed = common.best_seconds
common.best_seconds = lambda calls, **_: timed(calls, rounds=0)
runpy.run_module("run")["main"](None, common.Path("out"), 0.002)
""")
    assert "| TextNB, made-up texts | fit |" in (tmp_path / "out/results.md").read_text("utf-8")
    assert (tmp_path / "out/speed.png").stat().st_size > 10_000


def test_the_churn_example_reads_a_spreadsheets_file_as_a_clean_one(python, tmp_path):
    frame, y = twins.people()
    frame = frame.assign(height=frame.height.round(1), churn=y)
    frame.to_csv(tmp_path / "clean.csv", index=False)
    typed = frame.assign(age=frame.age.map("{} €".format))
    typed.to_csv(tmp_path / "typed.csv", sep=";", decimal=",", index=False, encoding="utf-8-sig", lineterminator="\r\n")
    run = "import runpy, sys; sys.argv[1:] = {!r}.split(); runpy.run_path({!r}, run_name='__main__')"
    calls = ["clean.csv churn", "typed.csv churn --separator ;", "typed.csv churn --separator ; --polars"]
    (output,) = {python(run.format(call, str(ROOT / "examples/churn.py"))) for call in calls}
    assert float(re.search(r"([\d.]+)%", output)[1]) > 55 and "age = " in output
