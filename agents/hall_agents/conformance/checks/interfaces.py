"""Each interface answers as declared, and nothing undeclared does."""

import asyncio
from copy import deepcopy
from dataclasses import replace
from uuid import uuid4

from a2a.types import Part, Task
from google.protobuf.json_format import MessageToDict

from hall_agents.conformance.dialects import GET
from hall_agents.conformance.lines import BROKEN, LINES, NOT_FOUND, REFUSED, TIMED_OUT, WRONG_VERSION, Envelope
from hall_agents.conformance.subject import Subject

_HTTP_BINDINGS = {"JSONRPC", "HTTP+JSON"}


async def check_answers(subject: Subject) -> bool:
    """Returns whether the verifier gets in, without which the other checks would show nothing."""
    notes, tenant = subject.notes, subject.line.interface.tenant
    answer = await subject.knock()
    if tenant and not subject.line.legacy and (answer.served or (await subject.knock(tenant="")).served):
        notes.judge("tenant.accepted", answer.served, f"the tenant {tenant}", answer)
        if not answer.served:
            return False
    if answer.error == REFUSED and not subject.keyring.slots:
        return notes.judge("auth.declared", False, "no security scheme", answer)
    # JSON-RPC may refuse with an error code of its own choosing.
    locked_out = subject.keyring.required and not subject.keyring.best() and answer.error not in (BROKEN, TIMED_OUT)
    if answer.error == REFUSED or (locked_out and not answer.served):
        reason = f"{answer}; without an accepted credential, only its refusals can be checked"
        notes.untested("interface.answers", "this interface", reason)
        return False
    observed = f"asking for a task that does not exist got {answer}"
    notes.judge("interface.answers", answer.error == NOT_FOUND, "this interface", observed)
    return answer.served


async def check_version(subject: Subject) -> None:
    if not subject.line.legacy:
        answer = await subject.knock(subject.credentials | Envelope({"A2A-Version": "99.0"}))
        observed = f"a request for version 99.0 got {answer}"
        subject.notes.judge(
            "interface.version", answer.error == WRONG_VERSION, f"version {subject.line.version}", observed
        )


async def check_undeclared(subject: Subject) -> None:
    """Tries the other HTTP binding at this URL. An undeclared gRPC port could only be found by scanning."""
    line = subject.line
    if line.interface.protocol_binding not in _HTTP_BINDINGS:
        return
    for binding in _HTTP_BINDINGS - {interface.protocol_binding for interface in subject.card.supported_interfaces}:
        guess = deepcopy(line.interface)
        guess.protocol_binding = binding
        answer = await replace(subject, line=LINES[binding](guess, line.network, line.timeout)).knock()
        observed = f"{binding} at this URL got {answer}"
        subject.notes.judge("interface.undeclared", answer.error != NOT_FOUND, f"no {binding} interface", observed)


async def check_routing(subject: Subject, task: Task | None) -> None:
    tenant = subject.line.interface.tenant
    if not tenant or subject.line.legacy:
        return
    if task is None:
        subject.notes.untested("tenant.routes", f"the tenant {tenant}", "no sample left a task to look for")
        return
    answer = await subject.call(GET, {"id": task.id}, tenant=f"other-{uuid4().hex}")
    observed = f"asking another tenant for this one's task got {answer}"
    subject.notes.judge("tenant.routes", answer.error is not None, f"the tenant {tenant}", observed)


async def check_agreement(subjects: list[Subject], task: Task | None) -> None:
    """A task that was started on the first interface reads the same on the others."""
    first, *others = subjects
    declared = f"the same agent as at {first.line}"
    if task is None:
        for subject in others:
            subject.notes.untested("interface.agreement", declared, "no sample left a task to compare")
        return
    reference, *answers = await asyncio.gather(*(subject.call(GET, {"id": task.id}) for subject in subjects))
    for subject, answer in zip(others, answers, strict=True):
        if reference.error:
            subject.notes.untested("interface.agreement", declared, f"reading the task back got {reference}")
        elif answer.error:
            subject.notes.judge("interface.agreement", False, declared, f"reading its task here got {answer}")
        else:
            expected, found = _essence(reference.events[0].task), _essence(answer.events[0].task)
            faults = [f"the task's {key} differs" for key in expected if expected[key] != found[key]]
            subject.notes.faults("interface.agreement", declared, faults)


def _essence(task: Task) -> dict[str, object]:
    output = [(artifact.artifact_id, [_content(part) for part in artifact.parts]) for artifact in task.artifacts]
    return {"id": task.id, "context": task.context_id, "state": task.status.state, "output": output}


def _content(part: Part) -> object:
    """What every version can carry: 0.3 has no media type on text, and wraps data that is not an object."""
    data = MessageToDict(part).get("data")
    if isinstance(data, dict) and data.keys() == {"value"}:
        data = data["value"]
    return part.text, part.raw, data
