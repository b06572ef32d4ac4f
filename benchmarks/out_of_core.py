"""A Dask fit on eight times the workers' memory limit, during which a worker is killed. It stays on loopback.

python benchmarks/out_of_core.py
"""

import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import dask.array as da
import numpy as np
from distributed import Client, LocalCluster

import nbfast

WORKERS, LIMIT = 2, 500_000_000
FEATURES, CLASSES, ROWS_PER_PARTITION, PARTITIONS = 50, 4, 50_000, 400


def partition(block_id=None):
    """Class c has the mean c in every feature."""
    labels = np.arange(ROWS_PER_PARTITION) % CLASSES
    return np.random.default_rng(block_id[0]).random((ROWS_PER_PARTITION, FEATURES)) + labels[:, None] - 0.5


def main():
    lengths = (ROWS_PER_PARTITION,) * PARTITIONS
    X = da.map_blocks(partition, chunks=(lengths, (FEATURES,)), meta=np.empty((0, 0)))
    y = da.arange(X.shape[0], chunks=ROWS_PER_PARTITION) % CLASSES
    cluster = LocalCluster(
        n_workers=WORKERS, threads_per_worker=1, memory_limit=LIMIT, host="127.0.0.1", dashboard_address=None
    )
    with cluster, Client(cluster) as client, ThreadPoolExecutor(1) as background:
        start, victim = time.perf_counter(), next(iter(client.run(os.getpid).values()))
        fitting = background.submit(nbfast.dask.fit, nbfast.GaussianNB(), X, y)
        while not fitting.done() and sum(worker.nbytes > 0 for worker in cluster.scheduler.workers.values()) < WORKERS:
            time.sleep(0.05)
        time.sleep(1)
        assert not fitting.done(), "the fit ended before a worker could be killed"
        os.kill(victim, signal.SIGKILL)
        model = fitting.result()
    error = np.abs(model.theta_ - np.arange(CLASSES)[:, None]).max()
    print(f"{X.nbytes / 1e9:.0f} GB on workers limited to {WORKERS * LIMIT / 1e9:.0f} GB in all, one of them killed:")
    print(f"{model.class_count_.sum():,.0f} of {X.shape[0]:,} rows counted in {time.perf_counter() - start:.0f} s")
    print(f"The means are within {error:.1e} of the truth.")
    assert model.class_count_.sum() == X.shape[0] and error < 1e-3


if __name__ == "__main__":
    main()
