"""Reading a task's events."""

from collections.abc import Iterator, Sequence

from a2a.types import Part, StreamResponse, TaskState

ENDED = {
    TaskState.TASK_STATE_COMPLETED,
    TaskState.TASK_STATE_FAILED,
    TaskState.TASK_STATE_CANCELED,
    TaskState.TASK_STATE_REJECTED,
}
PAUSED = {TaskState.TASK_STATE_INPUT_REQUIRED, TaskState.TASK_STATE_AUTH_REQUIRED}
SETTLED = ENDED | PAUSED


def state_of(event: StreamResponse) -> int:
    """Zero for an event that says nothing of the state."""
    return event.task.status.state or event.status_update.status.state


def last_state(events: Sequence[StreamResponse]) -> int:
    return next((state for event in reversed(events) if (state := state_of(event))), 0)


def task_id_of(event: StreamResponse) -> str:
    return event.task.id or event.status_update.task_id or event.artifact_update.task_id or event.message.task_id


def output_of(event: StreamResponse) -> list[Part]:
    artifacts = [*event.task.artifacts, event.artifact_update.artifact]
    return [*event.message.parts, *(part for artifact in artifacts for part in artifact.parts)]


def order_faults(events: Sequence[StreamResponse]) -> Iterator[str]:
    first, *rest = events
    if first.HasField("message"):
        if rest:
            yield "events follow a Message, which must stand alone"
        return
    if not first.HasField("task"):
        yield "the first event is neither a Task nor a Message"
        return
    artifacts = {artifact.artifact_id for artifact in first.task.artifacts}
    ended = state_of(first) in ENDED
    for event in rest:
        update = event.artifact_update
        if task_id_of(event) != first.task.id:
            yield "an event does not name the stream's task"
        if ended and not (event.HasField("task") and state_of(event) in ENDED):  # a closing snapshot is allowed
            yield "an event follows the terminal state"
        if update.append and update.artifact.artifact_id not in artifacts:
            yield "a chunk is appended to an artifact that was never begun"
        artifacts.add(update.artifact.artifact_id)
        ended = ended or state_of(event) in ENDED
    if not ended and last_state(events) not in PAUSED:
        yield "the stream closed before the task ended or paused"
