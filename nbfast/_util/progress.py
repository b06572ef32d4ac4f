"""Shows how far a long fit has come."""

import sys
import time
from typing import Self

QUIET_SECONDS = 2.0  # before the first report, so that a quick fit says nothing
SECONDS_BETWEEN = 0.5


class Progress:
    """A context that keeps one line up to date on standard error."""

    def __init__(self, title: str, *, is_shown: bool) -> None:
        self.title = title
        self.is_shown = is_shown
        self.width = 0
        self.started = time.monotonic()
        self.next_report = self.started + QUIET_SECONDS

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self.width:
            print(file=sys.stderr, flush=True)

    def report(self, state: str) -> None:
        """Say what has been done, unless it is too soon."""
        if self.is_shown and (now := time.monotonic()) >= self.next_report:
            line = f"{self.title}: {state}, {now - self.started:.0f} s"
            print(f"\r{line:{self.width}}", end="", file=sys.stderr, flush=True)
            self.width = len(line)
            self.next_report = now + SECONDS_BETWEEN
