"""Runs a sample and watches its updates arrive, on the stream and at a webhook."""

import asyncio
import json
import secrets
import time
from collections import Counter
from contextlib import suppress

from a2a.types import StreamResponse

from hall_agents.conformance import events
from hall_agents.conformance.checks.tasks import judge_stream
from hall_agents.conformance.dialects import SEND, STREAM
from hall_agents.conformance.lines import NO_PUSH, UNREADABLE, Answer
from hall_agents.conformance.receiver import Delivery, Receiver
from hall_agents.conformance.samples import Sample
from hall_agents.conformance.subject import NO_SAMPLE, Subject

_PUSH = "push notifications"
_PUSH_CHECKS = ("push.delivered", "push.authentication", "push.task-id", "push.payloads", "push.no-resend")


async def check_updates(subject: Subject, sample: Sample | None, receiver: Receiver | None) -> None:
    streams, pushes = subject.card.capabilities.streaming, subject.card.capabilities.push_notifications
    if sample is None:
        for check in ("streaming.content-type", "streaming.order") if streams else ():
            subject.notes.untested(check, "streaming", NO_SAMPLE)
        _skip_push(subject, NO_SAMPLE)
        return
    answer = None
    if pushes and receiver:
        answer = await _send_with_webhook(subject, sample, receiver)
    else:
        _skip_push(subject, "the verifier has no webhook address that the agent can reach")
    if streams:
        if answer is None:
            answer = await subject.send(STREAM, sample)
            await subject.clean_up(answer)
        judge_stream(subject, answer)


def _skip_push(subject: Subject, reason: str, checks: tuple[str, ...] = _PUSH_CHECKS) -> None:
    for check in checks if subject.card.capabilities.push_notifications else ():
        subject.notes.untested(check, _PUSH, reason)


async def _send_with_webhook(subject: Subject, sample: Sample, receiver: Receiver) -> Answer | None:
    """Returns None if the agent started no task, as when its own guard refuses the webhook's address."""
    hook, credential = secrets.token_hex(8), secrets.token_hex(16)
    config = {"url": receiver.url(hook), "authentication": {"scheme": "Bearer", "credentials": credential}}
    operation = STREAM if subject.card.capabilities.streaming else SEND
    answer = await subject.send(operation, sample, configuration={"taskPushNotificationConfig": config})
    if not answer.events:
        if answer.error == NO_PUSH:
            subject.notes.judge("push.delivered", False, _PUSH, f"a message with a webhook got {answer}")
        else:
            _skip_push(subject, f"a message with the verifier's webhook got {answer}")
        return None
    if events.last_state(answer.events) in events.SETTLED:
        _judge_deliveries(subject, answer, await _collect(subject, receiver, hook), credential)
    else:
        _skip_push(subject, "the sample left no settled task to be notified about")
    await subject.clean_up(answer)
    return answer


async def _collect(subject: Subject, receiver: Receiver, hook: str) -> list[Delivery]:
    deadline = time.monotonic() + subject.line.timeout
    while time.monotonic() < deadline:
        pushed = [_read(subject, delivery) for delivery in await receiver.deliveries(hook)]
        if any(event is None or events.state_of(event) in events.SETTLED for event in pushed):
            break
        await asyncio.sleep(0.05)
    await asyncio.sleep(receiver.linger)
    return await receiver.deliveries(hook)


def _read(subject: Subject, delivery: Delivery) -> StreamResponse | None:
    with suppress(*UNREADABLE):
        event = subject.line.dialect.notification(json.loads(delivery.body))
        return event if event.WhichOneof("payload") else None
    return None


def _judge_deliveries(subject: Subject, answer: Answer, deliveries: list[Delivery], credential: str) -> None:
    notes = subject.notes
    if not notes.judge("push.delivered", bool(deliveries), _PUSH, f"{len(deliveries)} requests reached the webhook"):
        _skip_push(subject, "nothing was delivered", _PUSH_CHECKS[1:])
        return
    unsigned = [d for d in deliveries if d.authorization.lower().split() != ["bearer", credential]]
    notes.faults("push.authentication", _PUSH, ["a request lacks the configured Authorization header"] * bool(unsigned))
    pushed = [event for delivery in deliveries if (event := _read(subject, delivery)) is not None]
    if len(pushed) < len(deliveries):
        notes.judge("push.payloads", False, _PUSH, "a payload is not in the stream's format")
        _skip_push(subject, "the payloads cannot be read", ("push.task-id", "push.no-resend"))
        return
    task_id = events.task_id_of(answer.events[0])
    strays = [f"a payload names the task {found!r}" for found in map(events.task_id_of, pushed) if found != task_id]
    notes.faults("push.task-id", _PUSH, strays)
    notes.faults("push.payloads", _PUSH, _differences(answer.events, pushed))
    # Equal chunks and snapshots can be separate events. A task settles only once, so that payload is telling.
    endings = Counter(
        event.SerializeToString(deterministic=True) for event in pushed if events.state_of(event) in events.SETTLED
    )
    resent = ["a payload came again after the webhook had answered 200"] * any(n > 1 for n in endings.values())
    notes.faults("push.no-resend", _PUSH, resent)


def _differences(seen: list[StreamResponse], pushed: list[StreamResponse]) -> list[str]:
    faults = []
    if events.last_state(seen) not in map(events.state_of, pushed):
        faults.append("the task's last state was never delivered")
    # A snapshot may have joined chunks, so only chunks can be held against chunks.
    streamed = [event.artifact_update.artifact.parts for event in seen if event.HasField("artifact_update")]
    chunks = [event.artifact_update.artifact.parts for event in pushed if event.HasField("artifact_update")]
    if streamed and not seen[0].task.artifacts and any(chunk not in streamed for chunk in chunks):
        faults.append("a delivered artifact differs from the streamed one")
    return faults
