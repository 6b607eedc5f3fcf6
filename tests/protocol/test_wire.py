"""Our wire types and what we send, held to the proto descriptors."""

import typing
from types import NoneType

import pytest
from a2a.types import a2a_pb2 as pb
from google.protobuf.descriptor import FieldDescriptor as Field
from google.protobuf.json_format import MessageToDict, ParseDict
from google.protobuf.message_factory import GetMessageClass
from pydantic import AwareDatetime

from agenthall import wire
from hall_tasks.bindings.protobuf import fields_of, message_of
from hall_tasks.operations import OPERATIONS
from tests.harness import Client, message

METHODS = pb.DESCRIPTOR.services_by_name["A2AService"].methods_by_name
TYPES = [kind for name, kind in vars(wire).items() if name in pb.DESCRIPTOR.message_types_by_name]
SCALARS = {Field.TYPE_STRING: str, Field.TYPE_BYTES: bytes, Field.TYPE_BOOL: bool, Field.TYPE_INT32: int}
WELL_KNOWN = {"Struct": dict[str, typing.Any], "Value": typing.Any, "Timestamp": AwareDatetime}


def bare(annotation):
    """Without its constraints, and without None."""
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is typing.Annotated or NoneType in arguments:
        return bare(arguments[0])
    return list[bare(arguments[0])] if origin is list else annotation


def annotation_for(field):
    named = field.message_type or field.enum_type
    kind = (WELL_KNOWN.get(named.name) or getattr(wire, named.name)) if named else SCALARS[field.type]
    return list[kind] if field.is_repeated else kind


@pytest.mark.parametrize("kind", TYPES)
def test_each_type_has_the_protos_fields(kind):
    fields = pb.DESCRIPTOR.message_types_by_name[kind.__name__].fields
    ours = {name: (field.alias, bare(field.annotation)) for name, field in kind.model_fields.items()}
    assert ours == {field.name: (field.json_name, annotation_for(field)) for field in fields}


@pytest.mark.parametrize("kind", [wire.Role, wire.TaskState])
def test_each_enum_has_the_protos_names_and_numbers(kind):
    values = pb.DESCRIPTOR.enum_types_by_name[kind.__name__].values
    assert dict(enumerate(kind)) == {value.number: value.name for value in values}


def test_each_operation_takes_the_protos_request():
    ours = {name: operation.request_type.__name__ for name, operation in OPERATIONS.items()}
    assert ours == {name: method.input_type.name for name, method in METHODS.items()}


def test_our_conversion_agrees_with_protobufs():
    data = {"list": [1, 1.5, None, False, "", [], {}], "empty": {}}
    parts = [{"data": data}, {"data": None}, {"data": []}, {"text": "", "metadata": {}}, {"raw": "+/8="}]
    status = {"state": "TASK_STATE_WORKING", "timestamp": "2026-01-02T03:04:05.678Z"}
    fields = {"id": "t", "status": status, "history": [message(parts, metadata=data, extensions=["a", "b"])]}
    task = message_of(pb.Task, fields)
    assert task == ParseDict(fields, pb.Task())
    assert wire.Task.model_validate(fields_of(task)).to_dict() == MessageToDict(task)


async def test_we_send_no_key_that_the_proto_lacks(connect, hall):
    def strictly(operation, result):
        ParseDict(result, GetMessageClass(METHODS[operation].output_type)())

    def client_of(agent):
        caller = connect("JSONRPC", agent)
        return Client(caller.url, headers=caller.headers)

    for agent, texts in {
        "probe": ["chunks 2", "ask", "approve", "fail"],
        "chat": ["hi"],
        "moved-in": ["login"],
    }.items():
        client = client_of(agent)
        for text in texts:
            async with client.stream(text, future="unknown") as events:
                async for event in events:
                    strictly("SendStreamingMessage", event)
        strictly("ListTasks", await client.call("ListTasks", {"includeArtifacts": True}))

    client = client_of("concierge")
    task_id = (await client.send("choose a skill"))["id"]
    config = {"taskId": task_id, "id": "hook", "url": f"{hall.url}/healthz", "token": "t"}
    for operation in [name for name in METHODS if "Push" in name or "Card" in name]:
        strictly(operation, await client.call(operation, config))
    strictly("CancelTask", await client.cancel(task_id))
