"""Which instruction set and how many threads the kernels use."""

import math
import os
import sys
from contextlib import suppress
from numbers import Integral
from pathlib import Path
from typing import TypedDict

import threadpoolctl

from .. import _core

MOST_THREADS = 1024


class RuntimeInfo(TypedDict):
    """What `runtime_info` returns."""

    isa: str
    available_isas: list[str]
    threads: int


def runtime_info() -> RuntimeInfo:
    """Report the instruction set and the number of threads in use.

    Returns
    -------
    dict
        `isa` is the instruction set in use, `available_isas` lists those that this CPU runs, slowest first, and
        `threads` is the most that one call uses.

    Examples
    --------
    >>> nbfast.runtime_info()
    {'isa': '...', 'available_isas': ['baseline', ...], 'threads': ...}
    """
    return {"isa": _core.current_isa(), "available_isas": _core.available_isas(), "threads": _threads}


def set_num_threads(n: int | None) -> None:
    """Limit the threads that each call uses, for the whole process.

    Parameters
    ----------
    n : int or None
        From 1 to 1,024, the caller's own thread included. None restores the default.

    Returns
    -------
    None

    Examples
    --------
    >>> nbfast.set_num_threads(1)
    >>> nbfast.runtime_info()["threads"]
    1
    >>> nbfast.set_num_threads(None)
    """
    global _threads
    _threads = _default_threads() if n is None else _checked(n, "The number of threads")


def num_threads() -> int:
    """Return the most threads that one call may use."""
    return _threads


def _checked(n: object, name: str) -> int:
    """Return a number of threads as an int, or raise an error that calls it by the given name."""
    if isinstance(n, bool) or not isinstance(n, Integral) or not 1 <= int(n) <= MOST_THREADS:
        raise ValueError(f"{name} must be a whole number from 1 to {MOST_THREADS}, not {n!r}.")
    return int(n)


def _default_threads() -> int:
    """Return the number that the environment asks for, or else the cores that this process may use."""
    if own := os.environ.get("NBFAST_NUM_THREADS", "").strip():
        return _checked(int(own) if own.isdecimal() else own, "NBFAST_NUM_THREADS")
    # OpenMP allows a list, one number for each level of nesting. A bad value is not ours to refuse.
    openmp = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    if openmp.isdecimal() and int(openmp) > 0:
        return min(int(openmp), MOST_THREADS)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, MOST_THREADS, *cgroup_quotas(Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")))


def cgroup_quotas(root: Path, membership: Path) -> list[int]:
    """Return the CPU quotas, in cores, of this process's control group and of those above it."""
    groups = {1: Path(), 2: Path()}  # by cgroup version. In a container, the root may be the process's own group
    with suppress(OSError, ValueError):
        for line in membership.read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or "cpu" in controllers.split(","):
                groups[1 if controllers else 2] = Path(path.lstrip("/"))
    sources = [[root / group / "cpu.max"] for group in (groups[2], *groups[2].parents)]
    for group in groups[1], *groups[1].parents:
        sources.append([root / "cpu" / group / name for name in ("cpu.cfs_quota_us", "cpu.cfs_period_us")])
    quotas = []
    for files in sources:
        with suppress(OSError, ValueError):  # no such file, or a quota of "max"
            quota, period = (int(word) for file in files for word in file.read_text().split())
            if quota > 0:
                quotas.append(math.ceil(quota / period))
    return quotas


class _Controller(threadpoolctl.LibController):  # type: ignore[misc]
    """Lets `threadpoolctl.threadpool_limits` find nbfast, by its kernels' library, and limit its threads."""

    user_api = internal_api = "nbfast"
    filename_prefixes = (f"_kernels_{_core.current_isa()}",)
    check_symbols = (f"PyInit__kernels_{_core.current_isa()}",)

    def get_num_threads(self) -> int:
        """Return the most threads that one call uses."""
        return _threads

    def set_num_threads(self, n: int) -> None:
        """Apply threadpoolctl's limit, within nbfast's own."""
        set_num_threads(min(max(n, 1), MOST_THREADS))

    def get_version(self) -> str:
        """Return nbfast's version."""
        return str(sys.modules["nbfast"].__version__)


_threads = _default_threads()
threadpoolctl.register(_Controller)
