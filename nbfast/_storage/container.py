"""The safetensors file around a model: its version, its checksum, and writing it whole or not at all."""

import hashlib
import json
import os
import shutil
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import numpy as np

from .._util.types import Array, Unchecked

VERSION = 3
LONGEST_WAIT = 10 if sys.platform == "win32" else 0  # seconds, for a file that is in use

Result = TypeVar("Result")


def checksum(document: str, tensors: dict[str, Array]) -> str:
    """Return the SHA-256 of a model's JSON and of its tensors with their names, types and shapes."""
    digest = hashlib.sha256(document.encode())
    for name, tensor in sorted(tensors.items()):
        digest.update(f"\n{name} {tensor.dtype.name} {list(tensor.shape)}\n".encode())
        digest.update(tensor.reshape(-1).view(np.uint8).data)
    return digest.hexdigest()


def pack(document: dict[str, object], tensors: dict[str, Array]) -> bytes:
    """Return the bytes of a file with the given JSON and tensors."""
    import safetensors.numpy  # only here and in `unpack`, so that programs without model files do not wait for it

    text = json.dumps(document, allow_nan=False)
    metadata = {"format": "nbfast", "version": str(VERSION), "model": text, "sha256": checksum(text, tensors)}
    try:
        return _with_sorted_header(safetensors.numpy.save(tensors, metadata))
    except safetensors.SafetensorError as error:  # its header is limited to 100 MB
        raise ValueError(f"The model's names and categories cannot be stored: {error}") from None


def _with_sorted_header(data: bytes) -> bytes:
    """Return a file whose bytes follow from its content alone. The library writes the metadata in a random order."""
    end = _header_end(data)
    header = json.dumps(json.loads(data[8:end]), sort_keys=True, separators=(",", ":")).encode()
    header += b" " * (-len(header) % 8)
    return b"".join([len(header).to_bytes(8, "little"), header, memoryview(data)[end:]])


def _header_end(data: bytes) -> int:
    """Return where a file's JSON header ends. It begins after the eight bytes of its length."""
    return 8 + int.from_bytes(data[:8], "little")


def unpack(data: bytes) -> tuple[Unchecked, dict[str, Array], int]:
    """Return a file's JSON, its tensors and its format version. Raise if it is damaged or not nbfast's."""
    import safetensors.numpy

    try:
        tensors = safetensors.numpy.load(data)
    except (safetensors.SafetensorError, KeyError, ValueError) as error:
        raise ValueError(f"it is truncated, or is not a safetensors file ({error})") from None
    # The library gives the metadata only of a file that it maps, and a mapped file that shrinks kills the process.
    metadata = json.loads(data[8 : _header_end(data)]).get("__metadata__") or {}
    if metadata.get("format") != "nbfast":
        raise ValueError("it is a safetensors file, but not one of nbfast's")
    if metadata.get("version") not in [str(version) for version in range(1, VERSION + 1)]:
        raise ValueError(
            f"it has format version {metadata.get('version')}, and this nbfast reads up to {VERSION}. "
            "If the file is from a newer release, upgrade nbfast"
        )
    if metadata.get("sha256") != checksum(metadata.get("model", ""), tensors):
        raise ValueError("its checksum does not match: it was altered or damaged")
    return json.loads(metadata["model"]), tensors, int(metadata["version"])


def write_atomically(path: Path, data: bytes) -> None:
    """Replace a file in one step that survives a crash, and keep its owner and permissions."""
    path = path.resolve()  # replace what a link points to, not the link
    exists = path.exists()
    if exists and not path.is_file():
        raise ValueError(f"{path} exists and is not a regular file.")
    partial = path.with_name(f".nbfast-{os.urandom(8).hex()}.tmp")
    mode = 0o600 if exists else 0o666  # nobody else may open it before it has the old file's permissions
    try:
        with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            if exists:
                _copy_access(path, partial)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        when_not_in_use(lambda: partial.replace(path))
    except OSError as error:
        error.filename = str(path)
        raise
    finally:
        partial.unlink(missing_ok=True)
    _sync_directory(path.parent)


def when_not_in_use(call: Callable[[], Result]) -> Result:
    """Repeat a call for a while if it is denied access.

    Windows denies replacing a file while another process reads it, and reading it while it is being replaced.
    """
    deadline = time.monotonic() + LONGEST_WAIT
    while time.monotonic() < deadline:
        with suppress(PermissionError):
            return call()
        time.sleep(0.01)
    return call()


def _copy_access(old: Path, new: Path) -> None:
    """Copy the group, the owner, the mode and any access list, as far as this user and this file system allow."""
    if hasattr(os, "chown"):
        status = old.stat()
        for owner, group in (-1, status.st_gid), (status.st_uid, -1):  # only root may change the owner
            with suppress(OSError):
                os.chown(new, owner, group)
    with suppress(OSError):
        shutil.copystat(old, new)


def _sync_directory(directory: Path) -> None:
    """Make a rename last through a power cut. Windows, and some file systems, cannot sync a directory."""
    with suppress(OSError):
        descriptor = os.open(directory, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
