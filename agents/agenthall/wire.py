"""A2A 1.0's messages, read and written as ProtoJSON. A test holds them to the proto descriptors.

Protobuf itself stays off this path: its `Struct` turns 3 into 3.0 and rounds large integers.
"""

import base64
from datetime import UTC, datetime
from enum import StrEnum
from typing import Annotated, Any, Self

from pydantic import (
    AwareDatetime,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    SerializerFunctionWrapHandler,
    model_serializer,
    model_validator,
)
from pydantic.alias_generators import to_camel

MAX_PARTS = 1000


class ProtoEnum(StrEnum):
    """Members stand in the order of their numbers, which ProtoJSON accepts in place of names."""

    @classmethod
    def _missing_(cls, value: object) -> Self | None:
        return dict(enumerate(cls)).get(value) if type(value) is int else None


class Role(ProtoEnum):
    UNSPECIFIED = "ROLE_UNSPECIFIED"
    USER = "ROLE_USER"
    AGENT = "ROLE_AGENT"


class TaskState(ProtoEnum):
    UNSPECIFIED = "TASK_STATE_UNSPECIFIED"
    SUBMITTED = "TASK_STATE_SUBMITTED"
    WORKING = "TASK_STATE_WORKING"
    COMPLETED = "TASK_STATE_COMPLETED"
    FAILED = "TASK_STATE_FAILED"
    CANCELED = "TASK_STATE_CANCELED"
    INPUT_REQUIRED = "TASK_STATE_INPUT_REQUIRED"
    REJECTED = "TASK_STATE_REJECTED"
    AUTH_REQUIRED = "TASK_STATE_AUTH_REQUIRED"


TERMINAL_STATES = frozenset({TaskState.COMPLETED, TaskState.FAILED, TaskState.CANCELED, TaskState.REJECTED})
INTERRUPTED_STATES = frozenset({TaskState.INPUT_REQUIRED, TaskState.AUTH_REQUIRED})


def format_timestamp(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds")[:-6] + "Z"


def from_base64(value: object) -> object:
    if not isinstance(value, str):
        return value
    unpadded = value.rstrip("=")
    return base64.b64decode(unpadded + "=" * (-len(unpadded) % 4), altchars=b"-_", validate=True)


Base64 = Annotated[
    bytes, BeforeValidator(from_base64), PlainSerializer(lambda raw: base64.b64encode(raw).decode(), when_used="json")
]
Timestamp = Annotated[AwareDatetime, PlainSerializer(format_timestamp, when_used="json")]
Id = Annotated[str, Field(max_length=256, pattern=r"^[^\x00]*$")]
RequiredId = Annotated[Id, Field(min_length=1)]
Count = Annotated[int, Field(ge=0, lt=2**31)]
Metadata = dict[str, Any]


class Wire(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel, validate_by_name=True, serialize_by_alias=True, defer_build=True
    )

    def to_json(self) -> str:
        return self.model_dump_json(exclude_none=True)

    def to_dict(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_none=True)


class Part(Wire):
    """One of `text`, `raw`, `url` or `data`."""

    text: str | None = None
    raw: Base64 | None = None
    url: str | None = None
    data: Any = None
    metadata: Metadata | None = None
    filename: str | None = None
    media_type: str | None = None

    @property
    def is_data(self) -> bool:
        return self.text is None and self.raw is None and self.url is None

    @model_validator(mode="after")
    def _has_one_content(self) -> Self:
        contents = 4 - [self.text, self.raw, self.url, self.data].count(None)
        if contents > 1 or (contents == 0 and "data" not in self.model_fields_set):
            raise ValueError("a part holds exactly one of text, raw, url and data")
        return self

    @model_serializer(mode="wrap")
    def _keep_null_data(self, serialize: SerializerFunctionWrapHandler) -> Any:
        fields = serialize(self)
        if self.data is None and self.is_data:
            fields["data"] = None
        return fields


class HasParts(Wire):
    parts: list[Part]

    @property
    def text(self) -> str:
        return "\n".join(part.text for part in self.parts if part.text is not None)


class Message(HasParts):
    message_id: RequiredId
    context_id: Id | None = None
    task_id: Id | None = None
    role: Role
    parts: list[Part] = Field(min_length=1, max_length=MAX_PARTS)
    metadata: Metadata | None = None
    extensions: list[str] | None = None
    reference_task_ids: list[Id] | None = None


class Artifact(HasParts):
    artifact_id: str
    name: str | None = None
    description: str | None = None
    metadata: Metadata | None = None
    extensions: list[str] | None = None

    @property
    def text(self) -> str:
        """Chunks of a streamed artifact join with nothing between them."""
        return "".join(part.text for part in self.parts if part.text is not None)


class TaskStatus(Wire):
    state: TaskState
    message: Message | None = None
    timestamp: Timestamp | None = None


class Task(Wire):
    id: str
    context_id: str | None = None
    status: TaskStatus
    artifacts: list[Artifact] | None = None
    history: list[Message] | None = None
    metadata: Metadata | None = None


class TaskStatusUpdateEvent(Wire):
    task_id: str
    context_id: str
    status: TaskStatus
    metadata: Metadata | None = None


class TaskArtifactUpdateEvent(Wire):
    task_id: str
    context_id: str
    artifact: Artifact
    append: bool | None = None
    last_chunk: bool | None = None
    metadata: Metadata | None = None


class StreamResponse(Wire):
    task: Task | None = None
    message: Message | None = None
    status_update: TaskStatusUpdateEvent | None = None
    artifact_update: TaskArtifactUpdateEvent | None = None


class Request(Wire):
    tenant: str | None = None


class AuthenticationInfo(Wire):
    scheme: str
    credentials: str | None = None


class TaskPushNotificationConfig(Request):
    id: Id | None = None
    task_id: Id | None = None
    url: str
    token: str | None = None
    authentication: AuthenticationInfo | None = None


class SendMessageConfiguration(Wire):
    accepted_output_modes: list[str] | None = None
    task_push_notification_config: TaskPushNotificationConfig | None = None
    history_length: Count | None = None
    return_immediately: bool | None = None


class SendMessageRequest(Request):
    message: Message
    configuration: SendMessageConfiguration | None = None
    metadata: Metadata | None = None


class GetTaskRequest(Request):
    id: RequiredId
    history_length: Count | None = None


class ListTasksRequest(Request):
    context_id: Id | None = None
    status: TaskState | None = None
    page_size: Annotated[int, Field(ge=1, le=100)] | None = None
    page_token: str | None = None
    history_length: Count | None = None
    status_timestamp_after: Timestamp | None = None
    include_artifacts: bool | None = None


class CancelTaskRequest(Request):
    id: RequiredId
    metadata: Metadata | None = None


class SubscribeToTaskRequest(Request):
    id: RequiredId


class GetTaskPushNotificationConfigRequest(Request):
    task_id: RequiredId
    id: Id | None = None  # 0.3 lets a caller leave it out, to mean the task's first config


class ListTaskPushNotificationConfigsRequest(Request):
    task_id: RequiredId
    page_size: Count | None = None
    page_token: str | None = None


class DeleteTaskPushNotificationConfigRequest(Request):
    task_id: RequiredId
    id: RequiredId


class GetExtendedAgentCardRequest(Request):
    pass
