"""A task that a test drives: it plays the caller, the approvers and the clock."""

import asyncio
import functools
import threading
import uuid
from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Any, Self

import msgspec
from pydantic_core import to_jsonable_python

from agenthall.agent import Agent
from agenthall.branches import track_branches
from agenthall.files import File
from agenthall.journal import Assignment, Ended, Kind, Paused, Record, Status
from agenthall.parts import encode_parts
from agenthall.testing.memory import MemoryHost
from agenthall.values import adapter_for, to_json
from agenthall.waits import Duration, seconds_in
from agenthall.wire import Artifact, Message, Part, Role, Task, TaskState


def start(
    agent: Agent,
    content: object = "",
    *,
    skill: str = "",
    settings: Mapping[str, Any] | None = None,
    secrets: Mapping[str, str] | None = None,
    history: Sequence[Message] = (),
    accepts: Sequence[str] = (),
    urls: Mapping[str, bytes] | None = None,
    references: Sequence[Task] = (),
    replay: bool = True,
) -> "TaskUnderTest":
    """Sends text, a model, data or parts to the agent, and returns once the task pauses or ends."""
    task_id, context_id = str(uuid.uuid4()), str(uuid.uuid4())
    request = {"acceptedOutputModes": list(accepts)}
    assignment = Assignment(task_id, context_id, context_id, _message(content), skill, dict(settings or {}), request)
    if references:
        assignment.message.reference_task_ids = [task.id for task in references]
    return TaskUnderTest(MemoryHost(agent, assignment, secrets or {}, history, replay, urls or {}, references))


class TaskUnderTest:
    """Each method runs the skill on until it next pauses or ends, and returns the task."""

    def __init__(self, host: MemoryHost) -> None:
        self._host = host
        self._run()

    @property
    def state(self) -> str:
        """`completed`, `failed`, `rejected`, `input-required`, `auth-required`, or `working` on a timer or a call."""
        if isinstance(self._ending, Ended):
            return self._ending.state.name.lower()
        kinds = {wait.kind for wait in self._waits()} - {Kind.TIMER, Kind.CHILD}
        if Kind.CREDENTIAL in kinds and Kind.QUESTION not in kinds:
            return "auth-required"
        return "input-required" if kinds else "working"

    @property
    def reason(self) -> str:
        """What the caller is told of a task that failed or was rejected."""
        return self._ending.reason if isinstance(self._ending, Ended) else ""

    @property
    def traceback(self) -> str:
        return self._ending.traceback if isinstance(self._ending, Ended) else ""

    @property
    def question(self) -> str:
        request = _request_of(self._waiting_for(Kind.QUESTION, Kind.FORM))
        return str(request.get("title") or request["parts"][0]["text"])

    @property
    def approval(self) -> dict[str, Any]:
        """The `title`, `details`, `group` and policy of the approval that the task waits for."""
        return _request_of(self._waiting_for(Kind.APPROVAL))

    @property
    def steps(self) -> list[str]:
        """The names of the steps that started, in order."""
        return [record.name for record in self._host.journal.records.values() if record.kind == Kind.STEP]

    @property
    def progress(self) -> list[str]:
        return ["".join(part.text or "" for part in _parts(update)) for update in self._host.progress]

    @property
    def artifacts(self) -> list[Artifact]:
        return [
            Artifact(artifact_id=key, parts=_parts(stored.parts), **self._host.about[key])
            for key, stored in self._host.journal.artifacts.items()
        ]

    @property
    def result(self) -> Any:
        """The last artifact, as the type that the skill returns."""
        if not isinstance(self._ending, Ended) or self._ending.state != TaskState.COMPLETED:
            raise AssertionError(f"The task has no result: {self._describe()}")
        if not self.artifacts:
            return None
        last = self.artifacts[-1]
        if all(part.text is not None for part in last.parts):
            return last.text
        if len(last.parts) == 1 and last.parts[0].is_data:
            skill = self._host.agent.skills[self._host.assignment.skill_id]
            return adapter_for(skill.output_type if skill.returns_data else Any).validate_json(
                to_json(last.parts[0].data)
            )
        if len(last.parts) == 1 and (part := last.parts[0]).raw is not None:
            return File(content=part.raw, name=part.filename or "", media_type=part.media_type or "")
        return last.parts

    def answer(self, content: object) -> Self:
        """Answers the question, as the caller or as someone in the group that was asked."""
        wait = self._waiting_for(Kind.QUESTION, Kind.FORM)
        if wait.kind == Kind.FORM:
            return self._settle(wait, to_json({"details": to_jsonable_python(content)}))
        return self._settle(wait, _message(content).to_json())

    def supply(self, credential: str) -> Self:
        """Gives the skill the credential that it waits for."""
        wait = self._waiting_for(Kind.CREDENTIAL)
        self._host.credentials[wait.key] = credential
        return self._settle(wait, "true")

    def approve(self, comment: str = "", *, by: str = "approver", edits: Mapping[str, Any] | None = None) -> Self:
        details = self.approval["details"]
        if locked := set(edits or ()) - set(self.approval["editable"]):
            raise AssertionError(f"The skill does not let approvers edit {', '.join(sorted(locked))}.")
        return self._decide(True, {**details, **to_jsonable_python(edits)} if edits else details, by, comment)

    def deny(self, comment: str = "", *, by: str = "approver") -> Self:
        return self._decide(False, self.approval["details"], by, comment)

    @property
    def calls(self) -> dict[str, Message]:
        """What it sent to each agent that it is waiting for. `ctx.find_agent` names an agent by its query."""
        children = (wait for wait in self._waits() if wait.kind == Kind.CHILD)
        return {wait.name: self._host.calls[_request_of(wait)["link"]] for wait in children}

    def reply(self, agent: str, content: object, *, state: str = "completed") -> Self:
        """Ends the task that was given to that agent: with a result, or in another state with a reason."""
        wait = next((each for each in self._waits() if (each.kind, each.name) == (Kind.CHILD, agent)), None)
        if wait is None:
            raise AssertionError(f"The task is not waiting for {agent}: {self._describe()}")
        said = _message(content).to_dict()
        task: dict[str, Any] = {"id": wait.key, "status": {"state": TaskState[state.upper()]}}
        if state == "completed":
            task["artifacts"] = [{"artifactId": "result", "parts": said["parts"]}]
        else:
            task["status"]["message"] = said
        return self._settle(wait, to_json({"task": task}))

    def skip(self, duration: Duration) -> Self:
        """Moves the clock on. Timers fire and deadlines pass, in order."""
        until = self._host.now() + timedelta(seconds=seconds_in(duration))
        while due := [(wait.expires_at, wait.key) for wait in self._waits() if wait.expires_at]:
            moment, key = min(due)
            if moment > until:
                break
            self._host.skipped += max(moment - self._host.now(), timedelta())
            self._host.journal.records[key].status = Status.EXPIRED
            began = self._host.now()
            self._run()
            until += self._host.now() - began  # so that ten sleeps of a day fit in ten days
        self._host.skipped += max(until - self._host.now(), timedelta())
        return self

    def _decide(self, approved: bool, details: object, by: str, comment: str) -> Self:
        outcome = {"approved": approved, "details": details, "decided_by": [by], "comment": comment}
        return self._settle(self._waiting_for(Kind.APPROVAL), to_json(outcome))

    def _settle(self, wait: Record, value: str) -> Self:
        wait.status, wait.value = Status.DONE, value
        self._run()
        return self

    def _run(self) -> None:
        self._ending = asyncio.run_coroutine_threadsafe(self._host.run(), _loop()).result()

    def _waits(self) -> list[Record]:
        keys = self._ending.waits if isinstance(self._ending, Paused) else []
        return [self._host.journal.records[key] for key in keys]

    def _waiting_for(self, *kinds: str) -> Record:
        for wait in self._waits():
            if wait.kind in kinds:
                return wait
        raise AssertionError(f"The task has no open {kinds[0]}: {self._describe()}")

    def _describe(self) -> str:
        waits = "".join(f'\nIt waits for the {wait.kind} "{wait.name}".' for wait in self._waits())
        return f"it is {self.state}. {self.reason}{waits}\n{self.traceback}".strip()


@functools.cache
def _loop() -> asyncio.AbstractEventLoop:
    """One for all tests, as a worker has one for all tasks. Its own thread suits sync and async tests alike."""
    loop = asyncio.new_event_loop()
    track_branches(loop)
    threading.Thread(target=loop.run_forever, name="skills", daemon=True).start()
    return loop


def _message(content: object) -> Message:
    if isinstance(content, Message):
        return content
    return Message(message_id=str(uuid.uuid4()), role=Role.USER, parts=_parts(encode_parts(content)))


def _parts(encoded: list[str]) -> list[Part]:
    return [Part.model_validate_json(part) for part in encoded]


def _request_of(wait: Record) -> dict[str, Any]:
    return msgspec.json.decode(wait.request or "{}", type=dict[str, Any])
