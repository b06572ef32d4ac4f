"""Opens a model file."""

import os
from pathlib import Path
from typing import Any


def load(path: str | os.PathLike[str]) -> Any:
    """The estimator that `save` wrote. No code in the file is run, and a damaged one raises `ValueError`."""
    from ._files.models import from_bytes

    data = Path(path).read_bytes()
    try:
        return from_bytes(data)
    except ValueError as error:
        raise ValueError(f"Cannot load {path}: {str(error).rstrip('.')}.") from None
