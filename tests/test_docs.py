"""Runs the examples, and every Python snippet of the manual with the output that it shows."""

import doctest
import re
import shutil
import sys
from pathlib import Path

import pytest
import twins

ROOT = Path(__file__).parent.parent
PAGES = [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if ">>>" in page.read_text("utf-8")]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_snippets(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    snippets = "\n".join(re.findall(r"```pycon\n(.*?)```", page.read_text("utf-8"), re.DOTALL))
    test = doctest.DocTestParser().get_doctest(snippets, {}, page.name, str(page), 0)
    results = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE).run(test)
    assert results.attempted and not results.failed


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
