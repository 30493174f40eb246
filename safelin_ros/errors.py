"""The errors that safelin_ros raises on purpose."""

from collections.abc import Iterable
from difflib import get_close_matches


class SafelinError(Exception):
    """Root of every error that safelin_ros raises on purpose."""


class InputError(SafelinError, ValueError):
    """A scenario, model, log or argument cannot be used. The message names the cause and the fix."""


def unknown_name(kind: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a misspelt name, with the nearest known one."""
    choices = list(known)
    nearest = get_close_matches(str(name).lower(), choices, n=1)
    hint = f"did you mean '{nearest[0]}'? " if nearest else ""
    return InputError(f"unknown {kind} '{name}': {hint}(known: {', '.join(choices) or 'none'})")
