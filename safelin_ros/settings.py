"""Declaring and validating what users write. A parameter is declared once, as an annotated attribute."""

import re
from collections.abc import Mapping
from functools import cache
from typing import Annotated, Any, ClassVar, TypeVar, get_args, get_origin, get_type_hints

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    ValidatorFunctionWrapHandler,
    create_model,
    field_validator,
)

from safelin_ros.errors import InputError, unknown_name


def _ordered(interval: tuple[float, float]) -> tuple[float, float]:
    if not interval[0] < interval[1]:
        raise ValueError("write [low, high] with low below high")
    return interval


def _in_seconds(timeout: float) -> float:
    if timeout > LONGEST_TIMEOUT:
        raise ValueError(
            f"is in seconds, and at most {LONGEST_TIMEOUT:g}; for {timeout:g} ms write {timeout / 1000:g}"
        )
    return timeout


def _topic_name(name: str) -> str:
    if not re.fullmatch(r"/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*", name, re.ASCII):
        raise ValueError("use letters, digits, _ and /, and start no part with a digit")
    return name


LONGEST_TIMEOUT = 5.0  # [s]
Positive = Annotated[float, Field(gt=0)]
NonNegative = Annotated[float, Field(ge=0)]
Timeout = Annotated[Positive, AfterValidator(_in_seconds)]
Topic = Annotated[str, AfterValidator(_topic_name)]
Interval = Annotated[tuple[float, float], AfterValidator(_ordered)]


def about(description: str) -> Any:
    """Annotation that describes a parameter, for the reference page and for ROS."""
    return Field(description=description)


class Settings(BaseModel):
    """A section of a scenario. Unknown keys, NaN and infinity are refused."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, frozen=True, defer_build=True)

    @field_validator("*", mode="wrap")
    @classmethod
    def _refuse_a_flag_for_a_number(cls, value: Any, handler: ValidatorFunctionWrapHandler) -> Any:
        result = handler(value)
        if isinstance(value, bool) and not isinstance(result, bool):  # YAML reads `on` and `no` as flags
            raise ValueError("should be a number, not true or false")
        return result


class TypedSettings(Settings):
    """A section that names a class. Its other keys are that class's options, and are checked by it."""

    model_config = ConfigDict(extra="allow")

    type: Annotated[str, about("A built-in name, or `module:Class`.")]

    @property
    def options(self) -> dict[str, Any]:
        return dict(self.model_extra or {})


Section = TypeVar("Section", bound=Settings)


def validate(model: type[Section], values: object, where: str = "") -> Section:
    """`values` as a `model`, or an InputError that names every wrong key under `where`."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        problems = [_explain(model, where, problem) for problem in error.errors()[:10]]
        raise InputError("\n".join(problems)) from None


def _explain(model: type[Settings], where: str, problem: Mapping[str, Any]) -> str:
    location = problem["loc"]
    path = ".".join(str(part) for part in (where, *location) if part != "")
    if problem["type"] == "extra_forbidden":
        return f"{path}: {unknown_name('key', location[-1], _keys_at(model, location[:-1]))}"
    if problem["type"] == "missing":
        return f"{path}: is required; add it"
    message = "should hold keys and values" if problem["type"] == "model_type" else problem["msg"]
    shown = "" if isinstance(problem["input"], dict | list) else f" (got {str(problem['input'])[:60]!r})"
    return f"{path}: {message.removeprefix('Value error, ')}{shown}".removeprefix(": ")


def section_in(annotation: Any) -> type[Settings] | None:
    """The Settings class inside an annotation such as `list[Section] | None`."""
    if get_origin(annotation) is None and isinstance(annotation, type) and issubclass(annotation, Settings):
        return annotation
    return next(filter(None, map(section_in, get_args(annotation))), None)


def _keys_at(model: type[Settings], location: tuple[Any, ...]) -> list[str]:
    for part in location:
        if part in model.model_fields:
            model = section_in(model.model_fields[part].annotation) or model
    return list(model.model_fields)


@cache
def options_of(cls: type, base: type) -> type[Settings]:
    """The schema of the annotated attributes that `cls` adds to `base`."""
    inherited = get_type_hints(base)
    fields: dict[str, Any] = {
        name: (hint, getattr(cls, name, ...))
        for name, hint in get_type_hints(cls, include_extras=True).items()
        if name not in inherited and not name.startswith("_") and get_origin(hint) is not ClassVar
    }
    return create_model(cls.__name__, __base__=Settings, **fields)


def configure(instance: object, base: type, values: Mapping[str, Any], where: str) -> None:
    """Check `values` against the options that the instance's class declares, and set them on it."""
    cls: type = type(instance)
    vars(instance).update(validate(options_of(cls, base), dict(values), where))
