"""Checking a value against a JSON Schema."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import jsonschema
import msgspec
import pydantic_core
from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from jsonschema.exceptions import best_match
from referencing import Registry
from referencing.exceptions import Unresolvable

# References let a short schema ask for work without end.
_MAX_CHECKS = 200_000
_MESSAGES = {
    "minimum": "Enter {} or more.",
    "maximum": "Enter {} or less.",
    "exclusiveMinimum": "Enter more than {}.",
    "exclusiveMaximum": "Enter less than {}.",
    "multipleOf": "Enter a multiple of {}.",
    "minLength": "Enter {} or more characters.",
    "maxLength": "Enter {} or fewer characters.",
    "minItems": "Give {} or more.",
    "maxItems": "Give {} or fewer.",
    "uniqueItems": "Give each only once.",
    "pattern": "This does not match the pattern {}.",
}


@dataclass(frozen=True, slots=True)
class Fault:
    path: tuple[str | int, ...]
    message: str


def _pattern(validator: Any, pattern: str, value: Any, schema: Any) -> Iterator[jsonschema.ValidationError]:
    """Uses pydantic's engine, which reads patterns as a skill's types do and takes linear time."""
    try:
        matcher = pydantic_core.SchemaValidator(pydantic_core.core_schema.str_schema(pattern=pattern))
    except pydantic_core.SchemaError:
        return  # one with look-arounds is left to the type that declared it
    if isinstance(value, str) and not matcher.isinstance_python(value):
        yield jsonschema.ValidationError("does not match")


def _bounded_validator() -> Any:
    checks = itertools.count()

    def counted(keyword: Any) -> Any:
        def check(*arguments: Any) -> Any:
            if next(checks) > _MAX_CHECKS:
                raise RecursionError
            return keyword(*arguments)

        return check

    base = jsonschema.Draft202012Validator
    keywords = {name: counted(keyword) for name, keyword in {**base.VALIDATORS, "pattern": _pattern}.items()}
    return jsonschema.validators.extend(base, keywords)  # type: ignore[no-untyped-call]


def find_faults(schema: dict[str, Any], value: Any) -> list[Fault]:
    try:
        if msgspec.json.decode(msgspec.json.encode(value)) != value:
            raise ValueError
    except (ValueError, RecursionError):
        return [Fault((), "This holds something that JSON cannot, such as half a character or an endless number.")]
    # An empty registry, because the default one fetches whatever address a `$ref` names.
    validator = _bounded_validator()(
        schema, registry=Registry(), format_checker=jsonschema.Draft202012Validator.FORMAT_CHECKER
    )
    try:
        errors = [best_match([error]) for error in validator.iter_errors(value)]
    except RecursionError:
        return [Fault((), "This takes too long to check against the schema.")]
    except Unresolvable as error:
        return [Fault((), f"The schema refers to {error.ref}, which it does not hold.")]
    return [Fault(tuple(error.absolute_path), _describe(error)) for error in errors]


def _describe(error: jsonschema.ValidationError) -> str:
    wording = _MESSAGES.get(str(error.validator))
    limit = error.validator_value
    limit = int(limit) if isinstance(limit, float) and limit.is_integer() else limit
    return wording.format(limit) if wording else f"{error.message[:300]}."


def require_fit(schema: dict[str, Any], value: Any) -> None:
    """Raises a `ValidationError` whose keys are dotted paths."""
    messages: dict[str, list[str]] = {}
    for fault in find_faults(schema, value):
        messages.setdefault(".".join(map(str, fault.path)) or NON_FIELD_ERRORS, []).append(fault.message)
    if messages:
        raise ValidationError(messages)
