"""Lets threadpoolctl limit nbfast's threads, whichever of the two is imported first, without importing it."""

import sys
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

from .. import _core
from . import runtime


def _register(threadpoolctl: Any) -> None:
    if not hasattr(threadpoolctl, "register"):  # before 3.2
        return
    kernels = f"_kernels_{_core.current_isa()}"
    members = {
        "user_api": "nbfast",
        "internal_api": "nbfast",
        "filename_prefixes": (kernels,),
        "check_symbols": (f"PyInit_{kernels}",),
        "get_num_threads": lambda _: runtime.num_threads(),
        "set_num_threads": lambda _, n: runtime.set_num_threads(min(max(n, 1), runtime.MOST_THREADS)),
        "get_version": lambda _: sys.modules["nbfast"].__version__,
    }
    threadpoolctl.register(type("NbfastController", (threadpoolctl.LibController,), members))


class _RegisteringLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        _register(module)


class _Watcher:
    """Takes no part in any other import."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name) if name == "threadpoolctl" else None
        if spec is None or not isinstance(spec.loader, SourceFileLoader):
            return None
        spec.loader = _RegisteringLoader(spec.loader.name, spec.loader.path)
        return spec


def install() -> None:
    if sys.modules.get("threadpoolctl") is not None:
        _register(sys.modules["threadpoolctl"])
    else:
        sys.meta_path.insert(0, _Watcher())
