"""Converts between protobuf messages and parsed ProtoJSON, several times faster than `json_format` does."""

import functools
import math
import sys
from collections.abc import Callable
from datetime import datetime
from typing import Any

from google.protobuf.message import Message
from google.protobuf.struct_pb2 import NULL_VALUE, Struct, Value

from agenthall.wire import from_base64
from hall_tasks.errors import InvalidParams

Convert = Callable[[Any], Any]

_STRUCT, _VALUE, _TIMESTAMP = "google.protobuf.Struct", "google.protobuf.Value", "google.protobuf.Timestamp"


def fields_of(message: Message) -> dict[str, Any]:
    """As ProtoJSON, except that bytes, enum numbers and times stay values, which the wire types take as well."""
    return {name: read(value) for field, value in message.ListFields() for name, read in (_reader(field),)}


def message_of(message_type: type[Message], fields: dict[str, Any]) -> Message:
    return message_type(**_arguments(message_type.DESCRIPTOR, fields))


@functools.cache
def _reader(field: Any) -> tuple[str, Convert]:
    read: Convert = _same
    if field.message_type:
        readers: dict[str, Convert] = {_STRUCT: _read_struct, _VALUE: _read_value, _TIMESTAMP: _read_time}
        read = readers.get(field.message_type.full_name, fields_of)
    return field.json_name, (lambda values: list(map(read, values))) if field.is_repeated else read


def _read_struct(struct: Any) -> dict[str, Any]:
    return {key: _read_value(value) for key, value in sorted(struct.fields.items())}


def _read_value(value: Any) -> Any:
    match value.WhichOneof("kind"):
        case "number_value":
            number = value.number_value
            if not math.isfinite(number):
                raise InvalidParams({"": f"JSON has no number {number}"})
            # Protobuf has one kind of number, and ProtoJSON writes a whole one with no fraction.
            return int(number) if number.is_integer() and abs(number) <= 2**53 else number
        case "struct_value":
            return _read_struct(value.struct_value)
        case "list_value":
            return list(map(_read_value, value.list_value.values))
        case "null_value" | None:
            return None
        case kind:
            return getattr(value, kind)


def _read_time(timestamp: Any) -> str:
    try:
        return str(timestamp.ToJsonString())
    except ValueError as error:
        raise InvalidParams({"": str(error)}) from None


def _arguments(descriptor: Any, fields: dict[str, Any]) -> dict[str, Any]:
    """A message's constructor takes nested dictionaries and enum names, and builds the whole tree in C."""
    writers = _writers(descriptor)
    return {name: write(value) for key, value in fields.items() for name, write in (writers[key],)}


@functools.cache
def _writers(descriptor: Any) -> dict[str, tuple[str, Convert]]:
    return {field.json_name: (field.name, _writer(field)) for field in descriptor.fields}


def _writer(field: Any) -> Convert:
    kind = field.message_type
    if kind is None:
        return from_base64 if field.type == field.TYPE_BYTES else _same
    if kind.GetOptions().map_entry:
        write_value = _writer(kind.fields_by_name["value"])
        return lambda entries: {key: write_value(value) for key, value in entries.items()}
    writers: dict[str, Convert] = {_STRUCT: _write_struct, _VALUE: _write_value, _TIMESTAMP: datetime.fromisoformat}
    write = writers.get(kind.full_name) or functools.partial(_arguments, kind)
    return (lambda values: list(map(write, values))) if field.is_repeated else write


def _write_struct(fields: dict[str, Any]) -> Struct:
    struct = Struct()
    for key, value in fields.items():
        _fill(struct.fields[key], value)
    return struct


def _write_value(value: Any) -> Value:
    return _fill(Value(), value)


def _fill(target: Value, value: Any) -> Value:
    match value:
        case str():
            target.string_value = value
        case bool():
            target.bool_value = value
        case int() | float():
            target.number_value = min(max(value, -sys.float_info.max), sys.float_info.max)
        case dict():
            target.struct_value.SetInParent()
            for key, item in value.items():
                _fill(target.struct_value.fields[key], item)
        case list():
            target.list_value.SetInParent()
            for item in value:
                _fill(target.list_value.values.add(), item)
        case _:
            target.null_value = NULL_VALUE
    return target


def _same(value: Any) -> Any:
    return value
