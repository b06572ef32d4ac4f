import os
import re
import subprocess
import sys

import hypothesis
import pytest

import nbfast
from nbfast import _core

hypothesis.settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=60, database=None,
    suppress_health_check=list(hypothesis.HealthCheck),
)  # fmt: skip
hypothesis.settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--skip-missing-packages", action="store_true", help="for platforms that lack some wheels")


def skip_if_a_package_is_missing(report, config):
    missing = report.failed and re.search(r"ModuleNotFoundError: No module named '(\w+)", str(report.longrepr))
    if missing and missing[1] != "nbfast" and config.getoption("skip_missing_packages"):
        report.outcome, report.longrepr = "skipped", (report.nodeid, 0, f"needs {missing[1]}")
    return report


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return skip_if_a_package_is_missing((yield), collector.config)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    return skip_if_a_package_is_missing((yield), item.config)


@pytest.fixture(params=_core.available_isas())
def isa(request, monkeypatch):
    """Runs a test once on each instruction set that this machine has. Small fits use the kernels too."""
    monkeypatch.setattr(_core, "SMALL_BATCH", 0)
    before = _core.current_isa()
    _core.use_isa(request.param)
    yield request.param
    _core.use_isa(before)


@pytest.fixture(autouse=True)
def default_threads():
    yield
    nbfast.set_num_threads(None)


@pytest.fixture
def python(tmp_path):
    """Runs code in a fresh interpreter, outside the source tree."""

    def run(code, *, fails=False, **environment):
        inherited = {name: value for name, value in os.environ.items() if not name.endswith(("_NUM_THREADS", "_ISA"))}
        done = subprocess.run(
            [sys.executable, "-c", code], cwd=tmp_path, env=inherited | environment, capture_output=True, text=True,
            timeout=300,
        )  # fmt: skip
        assert (done.returncode != 0) == fails, done.stdout + done.stderr
        return (done.stderr if fails else done.stdout).strip()

    return run
