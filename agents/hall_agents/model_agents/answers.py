"""Holds an answer to a tenant's JSON Schema. That runs on a shared worker, so it fetches nothing and is bounded."""

from collections.abc import Iterator
from typing import Any

from jsonschema import Draft202012Validator, SchemaError
from pydantic_core import SchemaError as UnsupportedPattern
from pydantic_core import SchemaValidator, core_schema
from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from agenthall.values import to_json
from hall_platform.schemas import find_faults

MAX_SCHEMA_LENGTH = 50_000
# Each of these would get round the limits that `find_faults` sets on its own work.
_UNSUPPORTED = {"patternProperties", "unevaluatedProperties", "unevaluatedItems", "$dynamicRef", "$id", "$schema"}


def checked_schema(given: dict[str, Any]) -> dict[str, Any]:
    schema = {key: value for key, value in given.items() if key not in ("$schema", "$id")}
    if len(to_json(schema)) > MAX_SCHEMA_LENGTH:
        raise ValueError(f"A schema has at most {MAX_SCHEMA_LENGTH} characters")
    if find_faults({}, schema):
        raise ValueError("A schema holds only what JSON can")
    try:
        Draft202012Validator.check_schema(schema)
    except SchemaError as error:
        raise ValueError(f"This is not a JSON Schema: at {error.json_path}, {error.message}") from None
    if schema.get("type") != "object":
        raise ValueError('An answer is an object, so the schema needs "type: object"')
    parts = list(_subschemas(schema))
    for part in parts:
        if unsupported := _UNSUPPORTED.intersection(part):
            raise ValueError(f"{min(unsupported)} is not supported")
        if "$ref" in part:
            _check_reference(part["$ref"], schema, parts)
        if "pattern" in part:
            _check_pattern(part["pattern"])
    return schema


def faults_in(answer: object, schema: dict[str, Any]) -> str:
    """Empty if the answer fits."""
    faults = find_faults(schema, answer)[:10]
    return " ".join(f"{'.'.join(map(str, fault.path)) or 'The answer'}: {fault.message}" for fault in faults)


def _subschemas(schema: Any) -> Iterator[dict[str, Any]]:
    if isinstance(schema, dict):
        yield schema
        for each in DRAFT202012.subresources_of(schema):
            yield from _subschemas(each)


def _check_reference(reference: str, schema: dict[str, Any], parts: list[dict[str, Any]]) -> None:
    try:
        target = Registry().resolver_with_root(DRAFT202012.create_resource(schema)).lookup(reference).contents
    except (Unresolvable, ValueError, TypeError):
        target = None
    if not any(target is part for part in parts):
        raise ValueError(f"The $ref {reference} names no schema within this one")


def _check_pattern(pattern: str) -> None:
    try:
        SchemaValidator(core_schema.str_schema(pattern=pattern))
    except UnsupportedPattern:
        raise ValueError(f"The pattern {pattern} looks around or refers back, which is not supported") from None
