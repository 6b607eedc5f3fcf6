"""Delegation: a skill gives work to another agent, and waits for it without holding a worker."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

import msgspec

from agenthall.errors import CallFailed, QuestionExpired
from agenthall.journal import Kind
from agenthall.values import digest_of
from agenthall.waits import wait_record
from agenthall.wire import INTERRUPTED_STATES, TERMINAL_STATES, Artifact, Part, Task, TaskState

if TYPE_CHECKING:
    from agenthall.context import Context

Json = dict[str, Any]


class Delegation(Protocol):
    """The host's side. `link` names one call, and so one child task."""

    async def send(self, link: str, agent: str | Json, message: Json) -> None:
        """Starts the child, or answers it. It never sends one message id twice. Raises `CallFailed`."""

    async def follow(self, link: str, hear: Callable[[Json], None]) -> None:
        """Passes on an outside child's stream for as long as it is lively. It may miss anything."""

    async def find(self, query: str) -> str | None: ...


@dataclass(frozen=True, slots=True)
class CallResult:
    """What the other agent produced."""

    task: Task

    @property
    def artifacts(self) -> list[Artifact]:
        return self.task.artifacts or []

    @property
    def parts(self) -> list[Part]:
        """Of all its artifacts or, if it made none, of its last word. Return them to pass them on."""
        holders = self.artifacts or filter(None, [self.task.status.message])
        return [part for holder in holders for part in holder.parts]

    @property
    def text(self) -> str:
        if self.artifacts:
            return "\n".join(filter(None, (artifact.text for artifact in self.artifacts)))
        return self.task.status.message.text if self.task.status.message else ""

    @property
    def data(self) -> Any:
        """The last data part."""
        return next((part.data for part in reversed(self.parts) if part.is_data), None)


def mark_of(status: Json) -> str:
    """Tells one status of a child from the next."""
    return digest_of(status)


class Child:
    """One call. Its questions go to this task's caller, and their answers come back to it."""

    def __init__(self, ctx: "Context", agent: str | Json, name: str) -> None:
        self.ctx, self.agent, self.name = ctx, agent, name
        self.link = ctx.turn.next_record_key(Kind.CHILD, name)

    async def run(self, message: Json) -> Task:
        """Returns the child's task once it has ended."""
        await self.ctx.step(f"call {self.name}", self._send, message)
        seen, status = "", {"state": TaskState.WORKING.value}
        await self.after_sending()
        while status["state"] not in TERMINAL_STATES:
            # One wait, settled by the child or by the caller, so that a replay cannot see another of them win.
            news = await self._wait(seen, status)
            if "task" in news:
                task = news["task"]
                status, seen = task["status"], mark_of(task["status"])
                await self.after_news(task)
            else:
                answer = {field: news[field] for field in ("parts", "metadata", "extensions") if field in news}
                await self.ctx.step(f"answer {self.name}", self._send, answer)
                status = {"state": TaskState.WORKING.value}
                await self.after_sending()
        return Task.model_validate(task)

    async def after_sending(self) -> None:
        pass

    async def after_news(self, task: Json) -> None:
        pass

    async def _send(self, message: Json, idempotency_key: str) -> None:
        message = message | {"messageId": idempotency_key, "role": "ROLE_USER"}
        await self.ctx.turn.host.delegation.send(self.link, self.agent, message)

    async def _wait(self, seen: str, status: Json) -> Json:
        request: Json = {"link": self.link, "seen": seen}
        kind = Kind.CHILD
        if status["state"] in INTERRUPTED_STATES:
            prompt = status.get("message") or {"messageId": seen, "parts": [{"text": f"{self.name} needs input."}]}
            request |= {"prompt": prompt, "state": status["state"]}
            # The caller is shown a wait for people or for a credential, but has no answer to give here.
            if status["state"] == TaskState.INPUT_REQUIRED and "approvalId" not in (prompt.get("metadata") or {}):
                kind = Kind.RELAY
        turn = self.ctx.turn
        record = await turn.wait(wait_record(turn, kind, self.name, request, None, identity=self.link))
        if record.value is None:
            raise QuestionExpired(f"Nobody answered the question from {self.name} in time.")
        return msgspec.json.decode(record.value, type=Json)


async def call_agent(ctx: "Context", agent: str, message: Json) -> CallResult:
    task = await Child(ctx, agent, agent).run(message)
    if task.status.state != TaskState.COMPLETED:
        state = task.status.state.name.lower()
        reason = f": {task.status.message.text}" if task.status.message else "."
        raise CallFailed(f"The task given to {agent} ended as {state}{reason}", state)
    return CallResult(task)
