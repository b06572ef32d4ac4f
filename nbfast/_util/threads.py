"""A lazily started pool of threads, in which the caller takes a share of the work.

OpenMP hangs after `fork`, and `concurrent.futures` refuses work once the main thread has ended.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from queue import SimpleQueue
from typing import TypeVar

from .. import _core
from .runtime import num_threads

Item = TypeVar("Item")
Result = TypeVar("Result")

NANOSECONDS_PER_THREAD = 80_000  # less work than this does not repay waking a thread
TASKS_PER_THREAD = 4  # evens out threads that start late or run slowly


class _Job:
    """The tasks of one call, which the caller and its helpers take in turn."""

    def __init__(self, tasks: Sequence[Iterable[None]]) -> None:
        self.waiting = deque(enumerate(tasks))
        self.errors: dict[int, Exception] = {}
        self.abandoned = False
        self.callers_core = _core.current_core()

    def work(self) -> None:
        """Run tasks until none is left, one has failed, or the caller has given up."""
        while not self.errors:
            try:
                number, task = self.waiting.popleft()
            except IndexError:
                return
            try:
                for _ in task:
                    if self.abandoned:
                        return
            except Exception as error:
                self.errors[number] = error


class _Pool:
    """Daemon threads that wait for invitations to help with a job."""

    def __init__(self) -> None:
        self.invitations: SimpleQueue[tuple[_Job, threading.Lock]] = SimpleQueue()
        self.size = 0
        self.growing = threading.Lock()

    def invite(self, job: _Job, helpers: int) -> list[threading.Lock]:
        """Ask for helpers, and return a ticket for each.

        A helper holds its ticket while it works. It stays away if the caller, having finished, has taken the ticket.
        """
        with self.growing, suppress(RuntimeError):  # the system has no more threads to give: do with fewer
            while self.size < helpers:
                threading.Thread(target=self.serve, name=f"nbfast-{self.size}", daemon=True).start()
                self.size += 1
        tickets = [threading.Lock() for _ in range(min(helpers, self.size))]
        for ticket in tickets:
            self.invitations.put((job, ticket))
        return tickets

    def serve(self) -> None:
        """Answer invitations forever."""
        while True:
            self.help(*self.invitations.get())

    @staticmethod
    def help(job: _Job, ticket: threading.Lock) -> None:
        """Work on a job. This is a function of its own so that an idle thread keeps no job's data alive."""
        _core.leave_core(job.callers_core)
        if ticket.acquire(blocking=False):
            try:
                job.work()
            finally:
                ticket.release()


def _reset_pool() -> None:
    """Start a new pool in a forked child, where the parent's threads do not exist."""
    global _pool
    _pool = _Pool()


_pool = _Pool()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_reset_pool)


def threads_for(nanoseconds: float) -> int:
    """Return how many threads a job deserves, from a guess at its time on one."""
    return max(1, min(num_threads(), int(nanoseconds / NANOSECONDS_PER_THREAD)))


def run_tasks(tasks: Sequence[Iterable[None]], threads: int) -> None:
    """Run generators to their end. Each yields after a short step, which is where Ctrl-C stops it.

    If tasks fail, the error is the first one's, whatever the number of threads.
    """
    job = _Job(tasks)
    helpers = min(threads, len(tasks)) - 1
    try:
        tickets = _pool.invite(job, helpers) if helpers > 0 else []
        job.work()
        for ticket in tickets:
            ticket.acquire()
    finally:
        job.abandoned = True
        job.waiting.clear()
    if job.errors:
        raise job.errors.pop(min(job.errors))


def map_tasks(function: Callable[[Item], Result], items: Sequence[Item], threads: int) -> list[Result]:
    """Return `[function(item) for item in items]`, using threads. Each call must be short and release the GIL."""
    if threads == 1 or len(items) == 1:
        return [function(item) for item in items]
    results: dict[int, Result] = {}

    def task(number: int) -> Iterator[None]:
        """Work out one item's result."""
        results[number] = function(items[number])
        yield

    run_tasks([task(number) for number in range(len(items))], threads)
    return [results[number] for number in range(len(items))]


def even_ranges(length: int, parts: int) -> list[tuple[int, int]]:
    """Cut range(length) into at most `parts` ranges, none of them empty."""
    parts = min(parts, length)
    return [(length * part // parts, length * (part + 1) // parts) for part in range(parts)]


def slices(length: int, step: int) -> list[slice]:
    """Cut range(length) into slices of `step` items, and a shorter last one."""
    return [slice(start, min(start + step, length)) for start in range(0, length, step)]
