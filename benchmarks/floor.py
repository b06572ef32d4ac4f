"""The least time that a job could take here: the larger of bytes / bandwidth and operations / peak."""

import ctypes
import os
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
from common import best_seconds

STEPS = 3_000_000


class Limits(NamedTuple):
    bytes_per_second: float
    multiply_adds_per_second: float

    def floor(self, size, multiply_adds):
        return max(size / self.bytes_per_second, multiply_adds / self.multiply_adds_per_second)


def measure(threads):
    """Needs gcc or clang."""
    with tempfile.TemporaryDirectory() as folder:
        built = Path(folder) / "floor.so"
        flags = ["-O3", "-march=native", "-ffp-contract=fast", "-shared", "-fPIC"]
        subprocess.run(
            [os.environ.get("CC", "cc"), *flags, Path(__file__).with_name("floor.c"), "-o", built], check=True
        )
        library = ctypes.CDLL(str(built))
    data = np.full(1 << 25, 0.5)  # 268 MB, past any cache that the jobs' data would fit in
    parts = np.array_split(data, threads)

    with ThreadPoolExecutor(threads) as pool:

        def on_all(function, count):
            return lambda: list(
                pool.map(lambda part: function(part.ctypes, ctypes.c_size_t(count or len(part))), parts)
            )

        reading, computing = best_seconds([on_all(library.read_all, 0), on_all(library.multiply_add, STEPS)], rounds=8)
    per_step = np.prod([ctypes.c_int.in_dll(library, name).value for name in ("lanes", "chains")])
    return Limits(data.nbytes / reading, float(threads * STEPS * per_step / computing))
