"""Finding the class or function that a scenario names."""

import importlib
import importlib.util
import inspect
import sys
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

from safelin_ros.errors import InputError, unknown_name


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


def _import(name: str, directory: Path) -> ModuleType:
    file = directory / f"{name}.py"
    if not file.is_file():
        return importlib.import_module(name)
    key = f"safelin_scenario_module:{file}"  # two scenarios may each have their own `robot.py`
    if key not in sys.modules:
        spec = importlib.util.spec_from_file_location(key, file)
        assert spec is not None and spec.loader is not None
        module = sys.modules[key] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
        except BaseException:
            del sys.modules[key]
            raise
    return sys.modules[key]
