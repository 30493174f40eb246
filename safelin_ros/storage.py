"""Versioned files of arrays, written so that a crash leaves the old file whole."""

import json
import os
import uuid
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.errors import InputError

MAX_BYTES = 2**31


@contextmanager
def atomic_write(path: str | Path) -> Iterator[IO[bytes]]:
    """A binary file that takes the place of `path` only once it is complete and on disk."""
    target = Path(path)
    draft = target.with_name(f".{target.name}.{uuid.uuid4().hex[:8]}.tmp")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {target}: {error.strerror}") from error


def save_arrays(
    path: str | Path, kind: str, version: int, header: Mapping[str, Any], arrays: Mapping[str, Array]
) -> None:
    """Write an `.npz` file that holds `arrays` and a JSON header naming its `kind` and format `version`.

    It replaces only a file of the same kind.
    """
    replaced_header(path, kind, version)
    contents: dict[str, Any] = {"header": json.dumps({**header, "kind": kind, "version": version}), **arrays}
    with atomic_write(path) as file:
        np.savez(file, **contents)


def replaced_header(path: str | Path, kind: str, version: int) -> dict[str, Any] | None:
    """Of the `kind` file that is at `path`, or None if there is nothing to lose. Another file is refused."""
    if not os.path.exists(path) or (os.path.isfile(path) and not os.path.getsize(path)):
        return None
    try:
        return load_arrays(path, kind, version)[0]
    except InputError:
        name = kind.removeprefix("safelin ")
        raise InputError(f"{path} exists and is not a {name} file: choose another name") from None


def load_arrays(path: str | Path, kind: str, version: int) -> tuple[dict[str, Any], dict[str, Array]]:
    """The header and arrays of a `kind` file whose format is no newer than `version`."""
    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
        if size <= MAX_BYTES:
            with np.load(path, allow_pickle=False) as stored:
                arrays = dict(stored)
            header = dict(json.loads(str(arrays.pop("header"))))
            found_kind, found_version = header["kind"], int(header["version"])
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except MemoryError:
        raise InputError(f"{path} is damaged: it declares an array far larger than itself") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} is not a {kind} file, or is damaged ({error})") from error
    if size > MAX_BYTES:
        raise InputError(f"{path} unpacks to {size} bytes; the limit is {MAX_BYTES}")
    if found_kind != kind:
        raise InputError(f"{path} is a {found_kind} file, not a {kind} file")
    if found_version > version:
        raise InputError(
            f"{path} has format {found_version} and this release reads up to {version}: upgrade safelin_ros"
        )
    return header, arrays
