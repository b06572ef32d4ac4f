"""Which instruction set and how many threads the kernels use."""

import math
import os
from contextlib import suppress
from numbers import Integral
from pathlib import Path
from typing import Any

from .. import _core

MOST_THREADS = 1024


def runtime_info() -> dict[str, Any]:
    """The instruction set in use (`isa`), those that this CPU runs (`available_isas`), and the most `threads`."""
    return {"isa": _core.current_isa(), "available_isas": _core.available_isas(), "threads": _threads}


def set_num_threads(n: int | None) -> None:
    """Let each call use at most `n` threads, its own included. None goes back to the default."""
    global _threads
    _threads = _default_threads() if n is None else _checked(n, "The number of threads")


def num_threads() -> int:
    return _threads


def _checked(n: Any, name: str) -> int:
    if isinstance(n, bool) or not isinstance(n, Integral) or not 1 <= int(n) <= MOST_THREADS:
        raise ValueError(f"{name} must be a whole number from 1 to {MOST_THREADS}, not {n!r}.")
    return int(n)


def _default_threads() -> int:
    if own := os.environ.get("NBFAST_NUM_THREADS", "").strip():
        return _checked(int(own) if own.isdecimal() else own, "NBFAST_NUM_THREADS")
    # OpenMP allows a list, one number for each level of nesting. A bad value is not ours to refuse.
    openmp = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    if openmp.isdecimal() and int(openmp) > 0:
        return min(int(openmp), MOST_THREADS)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, MOST_THREADS, *cgroup_quotas(Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")))


def cgroup_quotas(root: Path, membership: Path) -> list[int]:
    """The CPU quotas, in cores, of this process's control group and those above it."""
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


_threads = _default_threads()
