"""Finding the class or function that a scenario names."""

import hashlib
import importlib
import importlib.util
import inspect
import json
import re
import sys
from collections.abc import Mapping
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from safelin_ros.errors import InputError, unknown_name

_sources: dict[str, bytes] = {}  # of the users' modules, as they were when they were run


def resolve(
    name: str, built_in: Mapping[str, str], directory: Path, where: str, base: type | None = None
) -> Any:
    """A built-in name, or `module:Name` from a file beside the scenario or from the Python path."""
    module_name, colon, attribute = built_in.get(name, name).partition(":")
    if not colon:
        raise InputError(f"{where}: {unknown_name('type', name, built_in)}; or write module:Class")
    try:
        module = _import(module_name, directory)
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"{where}: cannot import '{module_name}': {type(error).__name__}: {error}"
        ) from error
    if not hasattr(module, attribute):
        public = [key for key in vars(module) if not key.startswith("_")]
        raise InputError(f"{where}: in '{module_name}', {unknown_name('name', attribute, public)}")
    found = getattr(module, attribute)
    if base is not None:
        _check_class(found, base, f"{where}: {name}")
    return found


def _check_class(found: Any, base: type, label: str) -> None:
    if not (isinstance(found, type) and issubclass(found, base)):
        raise InputError(f"{label} must be a subclass of safelin_ros.{base.__name__}")
    try:
        inspect.signature(found).bind(*inspect.signature(base).parameters)
    except TypeError as error:
        raise InputError(
            f"{label} has an __init__ that does not take {base.__name__}'s arguments: "
            "declare parameters as annotated attributes, and set up in prepare(self)"
        ) from error


def code_digest(document: Any, directory: Path) -> str:
    """Of the files that hold the classes which a scenario's `document` names, as they are on this machine."""
    digest = hashlib.sha256()
    for name in sorted(set(re.findall(r'"([A-Za-z_][\w.]*):[A-Za-z_]\w*"', json.dumps(document)))):
        if (file := _locate(name, directory)) is not None:
            digest.update(file.read_bytes())
    return digest.hexdigest()


class _FromSource(SourceFileLoader):
    """Cached bytecode is trusted by a file's size and the second of its last change, so it may be stale."""

    def get_code(self, fullname: str) -> CodeType:
        return self.source_to_code(self.get_data(self.path), self.path)


def _locate(name: str, directory: Path) -> Path | None:
    if (beside := directory / f"{name}.py").is_file():
        return beside
    try:
        spec = importlib.util.find_spec(name)
    except (ImportError, ValueError):
        return None
    return Path(spec.origin) if spec and spec.origin and spec.origin.endswith(".py") else None


def _import(name: str, directory: Path) -> ModuleType:
    """A user's module is run again once its file has changed, as a worker outlives many batches."""
    file = None if name.startswith("safelin_ros.") else _locate(name, directory)
    if file is None:
        return importlib.import_module(name)
    beside, source = file == directory / f"{name}.py", file.read_bytes()
    key = f"safelin_scenario_module:{file}" if beside else name  # two scenarios may each have a `robot.py`
    if not beside and _sources.setdefault(key, source) == source:
        return importlib.import_module(name)
    if _sources.get(key) != source:
        spec = importlib.util.spec_from_file_location(key, file, loader=_FromSource(key, str(file)))
        assert spec is not None and spec.loader is not None
        module = sys.modules[key] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        _sources[key] = source
    return sys.modules[key]
