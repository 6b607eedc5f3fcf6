"""A step's exception, stored so that a replay takes the same `except` clause and reads the same from it."""

from contextlib import suppress
from types import SimpleNamespace
from typing import Any

import msgspec
from pydantic import ValidationError

from agenthall.errors import StepFailed
from agenthall.values import storable_text, to_json

_BUILT_IN_ATTRIBUTES = ("errno", "strerror", "filename")


def encode_exception(error: Exception) -> str:
    return to_json(_described(error))


def decode_exception(encoded: str) -> Exception:
    return _rebuilt(msgspec.json.decode(encoded), _subclasses_of(Exception))


def _described(error: Exception) -> dict[str, Any]:
    attributes = vars(error) | {name: getattr(error, name) for name in _BUILT_IN_ATTRIBUTES if hasattr(error, name)}
    stored: dict[str, Any] = {
        "classes": [[cls.__module__, cls.__qualname__] for cls in type(error).__mro__[:-3]],
        "text": storable_text(str(error)),
        "args": [arg if _plain(arg) else storable_text(str(arg)) for arg in error.args],
        "attributes": {name: value for name, value in attributes.items() if _plain(value)},
        # Such as `response.status_code`. An object's text may hold a credential, so it is left out.
        "objects": {name: numbers for name, value in attributes.items() if (numbers := _numbers_of(value))},
    }
    if isinstance(error, ExceptionGroup):
        stored["members"] = [_described(member) for member in error.exceptions]
    elif isinstance(error, ValidationError):
        stored["faults"] = [
            {name: value for name, value in fault.items() if _plain(value)} | {"loc": fault["loc"]}
            for fault in error.errors()
        ]
    return stored


def _plain(value: object) -> bool:
    with suppress(TypeError, ValueError, RecursionError):
        return bool(msgspec.json.decode(msgspec.json.encode(value)) == value)
    return False


def _numbers_of(value: object) -> dict[str, int]:
    attributes = getattr(value, "__dict__", {})
    return {name: int(each) for name, each in attributes.items() if isinstance(each, int) and name[0] != "_"}


def _rebuilt(stored: dict[str, Any], loaded: set[type[Exception]]) -> Exception:
    """As the nearest class that is loaded."""
    for module, qualname in stored["classes"]:
        # A class defined inside a function exists once for each call.
        originals = tuple(cls for cls in loaded if cls.__qualname__ == qualname and cls.__module__ == module)
        with suppress(IndexError, TypeError):
            # Its own __init__ and __str__ may need objects that were not stored.
            replayed = type(originals[0].__name__, originals, {"__str__": lambda _: stored["text"]})
            error: Exception = _instance_of(replayed, stored, loaded)
            objects = {name: SimpleNamespace(**numbers) for name, numbers in stored["objects"].items()}
            for name, value in (objects | stored["attributes"] | {"args": tuple(stored["args"])}).items():
                with suppress(AttributeError):  # a read-only property
                    setattr(error, name, value)
            return error
    return StepFailed(stored["text"])


def _instance_of(replayed: Any, stored: dict[str, Any], loaded: set[type[Exception]]) -> Any:
    if "members" in stored:
        return replayed(stored["args"][0], [_rebuilt(member, loaded) for member in stored["members"]])
    if "faults" in stored:
        faults = [fault | {"loc": tuple(fault["loc"])} for fault in stored["faults"]]
        replayed.errors, replayed.error_count = lambda _, **options: faults, lambda _: len(faults)
        return replayed.from_exception_data("", [])
    return replayed.__new__(replayed)


def _subclasses_of(base: type[Exception]) -> set[type[Exception]]:
    return {cls for child in base.__subclasses__() for cls in (child, *_subclasses_of(child))}
