"""Turns what skills produce into message parts, and what callers send into typed values."""

import math
from collections.abc import Sequence
from contextlib import suppress
from enum import Enum
from typing import Any, Literal, get_args, get_origin

import msgspec
from pydantic import ValidationError
from pydantic_core import to_jsonable_python

from agenthall.files import File
from agenthall.values import adapter_for, to_json
from agenthall.wire import Message, Part


def encode_parts(value: object) -> list[str]:
    """Text becomes a text part, bytes a file, and anything else data. Parts and files stay as they are."""
    if isinstance(value, str):
        return [to_json({"text": str.__str__(value)})]  # the encoder refuses a subclass, such as LangChain's
    if isinstance(value, bytes):
        value = Part(raw=value, media_type="application/octet-stream")
    items: list[Any] = value if isinstance(value, list) else [value]
    if items and all(isinstance(item, Part | File) for item in items):
        return [(item.to_part() if isinstance(item, File) else item).to_json() for item in items]
    return [to_json({"data": to_jsonable_python(value), "mediaType": "application/json"})]


def text_of(message: Message) -> str:
    """Its text and its data, as a model can read them."""
    texts = (to_json(part.data) if part.is_data else part.text for part in message.parts)
    return "\n".join(filter(None, texts))


def bare_type(media_type: str) -> str:
    """Without its parameters, and in lower case."""
    return media_type.partition(";")[0].strip().lower()


def media_type_of(part: Part) -> str:
    if part.media_type:
        return bare_type(part.media_type)
    if part.text is not None:
        return "text/plain"
    return "application/json" if part.is_data else "application/octet-stream"


def matches_mode(media_type: str, mode: str) -> bool:
    """Either side may be a range such as `image/*`."""
    first, second = (bare_type(side).partition("/")[::2] for side in (media_type, mode))
    return all(left == right or "*" in (left, right) for left, right in zip(first, second, strict=True))


def read_value(message: Message, annotation: Any) -> Any:
    """The message's first data part, or else its text, as the given type. Raises `ValidationError`."""
    value = _parse(message, annotation)
    # pydantic reads the text "NaN" as a float, which would slip past a check such as `amount > limit`.
    if not _is_finite(adapter_for(annotation).dump_python(value, warnings=False)):
        raise ValidationError.from_exception_data("input", [{"type": "finite_number", "input": None}])
    return value


def _is_finite(value: object) -> bool:
    if isinstance(value, dict | list | tuple | set | frozenset):
        return all(map(_is_finite, value.values() if isinstance(value, dict) else value))
    return not isinstance(value, float) or math.isfinite(value)


def _parse(message: Message, annotation: Any) -> Any:
    adapter = adapter_for(annotation)
    data = next((part for part in message.parts if part.is_data), None)
    if annotation is str and message.text:
        return message.text
    if data is not None:
        return adapter.validate_json(to_json(data.data))
    text = message.text.strip().removeprefix("\ufeff")
    if text.startswith("```") and text.endswith("```"):
        text = text[3:-3].removeprefix("json").strip()
    try:
        msgspec.json.decode(text)
    except (msgspec.DecodeError, RecursionError):
        return adapter.validate_json(to_json(_spelled_as_choice(text, annotation)))
    try:
        return adapter.validate_json(text)
    except ValidationError:
        with suppress(ValidationError):  # such as a postcode, which only looks like a number
            return adapter.validate_json(to_json(text))
        raise


def _spelled_as_choice(text: str, annotation: Any) -> str:
    choices: list[Any] = list(get_args(annotation)) if get_origin(annotation) is Literal else []
    if isinstance(annotation, type) and issubclass(annotation, Enum):
        choices = [member.value for member in annotation]
    alike = [choice for choice in choices if isinstance(choice, str) and choice.casefold() == text.casefold()]
    return alike[0] if len(alike) == 1 else text


def describe_faults(error: ValidationError) -> str:
    faults = [(".".join(map(str, fault["loc"])), fault["msg"]) for fault in error.errors()[:10]]
    return "; ".join(f"{place}: {problem}" if place else problem for place, problem in faults)


def as_media_types(modes: Sequence[str]) -> list[str]:
    """The SDK checks no modes, so cards written for it often say just "text"."""
    short = {"text": "text/plain", "json": "application/json", "data": "application/json", "file": "*/*"}
    return list(dict.fromkeys(mode if "/" in mode else short.get(mode, f"{mode}/*") for mode in modes))
