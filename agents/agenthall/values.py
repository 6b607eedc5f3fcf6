"""How arguments, results and exceptions are put in the journal and taken out again."""

import functools
import hashlib
from contextlib import suppress
from typing import Any

import msgspec
from pydantic import BaseModel, ConfigDict, PydanticUserError, TypeAdapter, ValidationError

from agenthall.errors import StepFailed, UnstorableResult

_BYTES_AS_BASE64 = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")


def to_json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def storable_text(text: str) -> str:
    """Spells out NUL and lone surrogates, which neither PostgreSQL nor UTF-8 can hold."""
    return text.encode(errors="backslashreplace").decode().replace("\x00", "\\x00")


def digest_of_text(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=16).hexdigest()


def _comparable(value: object) -> object:
    if isinstance(value, BaseModel):
        return value.model_dump()
    # An object that prints its own value, such as a path, is compared by it; a client or a function, by class alone.
    return str(value) if type(value).__str__ is not object.__str__ else type(value).__qualname__


_canonical = msgspec.json.Encoder(enc_hook=_comparable, order="deterministic")


def digest_of(value: object) -> str:
    """The same for equal values in every process, whatever the order of their sets and keys."""
    try:
        encoded = _canonical.encode(value)
    except TypeError:  # keys that JSON cannot sort or hold
        encoded = msgspec.msgpack.encode(value, enc_hook=_comparable)
    return hashlib.blake2b(encoded, digest_size=16).hexdigest()


@functools.lru_cache(maxsize=4096)
def adapter_for(annotation: Any) -> TypeAdapter[Any]:
    return TypeAdapter(annotation, config=_BYTES_AS_BASE64 if annotation is bytes else None)


def encode_result(step_name: str, result: object, annotation: Any) -> str:
    """Refuses a result that a replay would not get back as it is."""
    try:
        adapter = adapter_for(annotation)
        encoded = adapter.dump_json(result, warnings="error", by_alias=True, round_trip=True)
        restored = adapter.validate_json(encoded)
        if annotation is Any and restored != result:
            raise ValueError("it is not plain JSON")
    except (ValueError, TypeError, PydanticUserError) as error:
        raise UnstorableResult(
            f'Step "{step_name}" ran, but the {type(result).__name__} that it returned cannot be stored: {error}. '
            "Return plain JSON, or name a type that pydantic supports as the return annotation or with `returns=`."
        ) from error
    return encoded.decode()


def _plain(value: object) -> bool:
    with suppress(TypeError, ValueError, RecursionError):
        return bool(msgspec.json.decode(msgspec.json.encode(value)) == value)
    return False


def encode_exception(error: Exception) -> str:
    attributes = vars(error) | {name: getattr(error, name) for name in ("errno",) if hasattr(error, name)}
    return to_json(
        {
            "classes": [[cls.__module__, cls.__qualname__] for cls in type(error).__mro__[:-3]],
            "text": storable_text(str(error)),
            "args": [arg if _plain(arg) else storable_text(str(arg)) for arg in error.args],
            "attributes": {name: value for name, value in attributes.items() if _plain(value)},
        }
    )


def decode_exception(encoded: str) -> Exception:
    """Rebuilds it as the nearest class that is loaded, so that the same `except` clause catches it."""
    stored = msgspec.json.decode(encoded)
    loaded = _subclasses_of(Exception)
    for module, qualname in stored["classes"]:
        # A class defined inside a function exists once for each call.
        originals = tuple(cls for cls in loaded if (cls.__module__, cls.__qualname__) == (module, qualname))
        if originals == (ValidationError,):
            return ValidationError.from_exception_data(stored["text"], [])
        with suppress(AttributeError, IndexError, TypeError):
            # Its own __init__ and __str__ may need objects that were not stored.
            replayed: Any = type(originals[0].__name__, originals, {"__str__": lambda _: stored["text"]})
            error: Exception = replayed.__new__(replayed)
            error.args = tuple(stored["args"])
            for name, value in stored["attributes"].items():
                setattr(error, name, value)
            return error
    return StepFailed(stored["text"])


def _subclasses_of(base: type[Exception]) -> set[type[Exception]]:
    return {cls for child in base.__subclasses__() for cls in (child, *_subclasses_of(child))}


def whole_numbers(value: Any) -> Any:
    """Protobuf turns 3 into 3.0."""
    if isinstance(value, dict):
        return {key: whole_numbers(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(whole_numbers, value))
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) <= 2**53 else value
