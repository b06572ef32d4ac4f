"""Keeps a forked child from waiting for an import that one of its parent's other threads had begun."""

import os
from importlib import import_module

# All that nbfast's calls import at their first use, apart from the extras. NumPy's `unique` imports the second.
LAZY_MODULES = "safetensors.numpy", "numpy.ma", "numpy.random"


def import_before_forks() -> None:
    """Have the lazy modules imported, or waited for, before any fork. A program that never forks does not pay."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(before=lambda: [import_module(name) for name in LAZY_MODULES])
