"""The least time that a job could take here: the larger of bytes / bandwidth and operations / peak."""

import ctypes
import os
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

STEPS = 1_000_000


class Probes:
    """Two calls to time beside each job, since a shared machine's limits change by the minute. Needs gcc or clang."""

    def __init__(self, threads):
        with tempfile.TemporaryDirectory() as folder:
            source, built = Path(__file__).with_name("floor.c"), Path(folder) / "floor.so"
            flags = ["-O3", "-march=native", "-ffp-contract=fast", "-shared", "-fPIC"]
            subprocess.run([os.environ.get("CC", "cc"), *flags, source, "-o", built], check=True)
            library = ctypes.CDLL(str(built))
        self.data = np.full(1 << 25, 0.5)  # 268 MB, past any cache that the jobs' data would fit in
        self.parts, self.pool = np.array_split(self.data, threads), ThreadPoolExecutor(threads)
        lanes, chains = (ctypes.c_int.in_dll(library, name).value for name in ("lanes", "chains"))
        self.multiply_adds = threads * STEPS * lanes * chains
        self.calls = [partial(self.on_all, library.read_all, None), partial(self.on_all, library.multiply_add, STEPS)]

    def on_all(self, function, count):
        list(self.pool.map(lambda part: function(part.ctypes, ctypes.c_size_t(count or len(part))), self.parts))

    def floor(self, seconds, size, multiply_adds):
        """Of a job, given the `seconds` that the two calls took."""
        bandwidth, peak = self.data.nbytes / seconds[0], self.multiply_adds / seconds[1]
        return {"seconds": max(size / bandwidth, multiply_adds / peak), "bandwidth": bandwidth, "flops": 2 * peak}
