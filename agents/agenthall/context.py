"""`ctx`: everything that a skill can do."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any, TypeVar, overload

import msgspec
from pydantic import BaseModel

from agenthall.approvals import Decision, Policy, await_decision
from agenthall.calling import CallResult, call_agent
from agenthall.errors import CallFailed, QuestionExpired, Rejected
from agenthall.files import File, read_files
from agenthall.journal import Kind, Progress, Status
from agenthall.outputs import Output
from agenthall.parts import encode_parts, matches_mode
from agenthall.questions import ask_caller, ask_people
from agenthall.steps import Step
from agenthall.tools import McpServer, Tool, ToolResult, call_tool, list_tools
from agenthall.turn import Turn
from agenthall.values import digest_of_text
from agenthall.waits import Duration, seconds_in, wait_record
from agenthall.wire import HasParts, Message, Task

T = TypeVar("T")

MAX_REFERENCES = 100
_SHORTEST_SECRET = 8


class Context:
    def __init__(self, turn: Turn, settings_type: type[BaseModel] | None) -> None:
        self.turn = turn
        self.task_id = turn.assignment.task_id
        self.context_id = turn.assignment.context_id
        self.message = turn.assignment.message
        self._settings_type = settings_type

    @property
    def text(self) -> str:
        """The text of the opening message."""
        return self.message.text

    @property
    def settings(self) -> Any:
        """The tenant's settings for this agent, as they were when the task began."""
        stored = self.turn.assignment.settings
        return self._settings_type.model_validate(stored) if self._settings_type else stored

    @property
    def idempotency_key(self) -> str:
        """Inside a step: a key that is the same on each of its tries, and for no other step."""
        key = self.turn.branch().step_key
        if key is None:
            raise RuntimeError("ctx.idempotency_key exists only inside a step.")
        return key

    @property
    def extensions(self) -> frozenset[str]:
        """The URIs of the agent's extensions that the opening message asked for."""
        return frozenset(self.turn.assignment.request.get("extensions", ()))

    def accepts(self, media_type: str) -> bool:
        """Whether the caller takes output of this type."""
        modes = self.turn.assignment.request.get("acceptedOutputModes")
        return not modes or any(matches_mode(media_type, mode) for mode in modes)

    async def progress(self, update: object) -> None:
        """Tells the caller what is going on."""
        await self.turn.halt_if_looping()
        parts = encode_parts(update)
        key = self.turn.next_key(f"progress:{digest_of_text(''.join(parts))}")
        if key not in self.turn.journal.progress:
            self.turn.journal.progress.add(key)
            self.turn.host.write(Progress(key, parts))
            await self.turn.host.keep_pace()

    async def artifact(
        self, name: str, content: object, *, description: str | None = None, metadata: dict[str, Any] | None = None
    ) -> None:
        """Adds a whole artifact: text, data, bytes, a `Part` or a list of parts."""
        Output(self.turn, name, description, metadata).finish(encode_parts(content))
        await self.turn.host.keep_pace()

    def stream(
        self, name: str = "result", *, description: str | None = None, metadata: dict[str, Any] | None = None
    ) -> Output:
        """Streams one artifact: `async with ctx.stream() as out: await out.write("…")`."""
        return Output(self.turn, name, description, metadata)

    @overload
    async def step(self, name: str, function: Callable[..., Awaitable[T]], /, *args: Any, **kwargs: Any) -> T: ...
    @overload
    async def step(self, name: str, function: Callable[..., T], /, *args: Any, **kwargs: Any) -> T: ...
    async def step(
        self,
        name: str,
        function: Callable[..., Any],
        /,
        *args: Any,
        retries: int = 0,
        backoff: Duration = 1,
        timeout: Duration | None = None,
        at_most_once: bool = False,
        returns: Any = None,
        **kwargs: Any,
    ) -> Any:
        """Calls a sync or async function and records the outcome, which later turns get without a second call.

        A function with a parameter named `idempotency_key` is given the step's.
        """
        await self.turn.halt_if_looping()
        limit = None if timeout is None else seconds_in(timeout)
        step = Step(name, function, args, kwargs, retries, seconds_in(backoff), limit, at_most_once, returns)
        return await step.run(self.turn)

    @overload
    async def ask(self, question: str, *, group: str | None = None, timeout: Duration | None = None) -> str: ...
    @overload
    async def ask(
        self, question: str, answer: type[T], *, group: str | None = None, timeout: Duration | None = None
    ) -> T: ...
    @overload
    async def ask(
        self, question: str, answer: Any, *, group: str | None = None, timeout: Duration | None = None
    ) -> Any: ...
    async def ask(
        self, question: str, answer: Any = str, *, group: str | None = None, timeout: Duration | None = None
    ) -> Any:
        """Asks the caller, or a group of people, and returns a value of the given type.

        With `Message` as the type, the caller's next message comes back whole.
        """
        await self.turn.halt_if_looping()
        if group is not None:
            return await ask_people(self.turn, question, answer, group, timeout)
        return await ask_caller(self.turn, question, answer, timeout)

    async def approve(
        self,
        title: str,
        *,
        details: Any = None,
        group: str | None = None,
        quorum: int = 1,
        timeout: Duration | None = None,
        escalate_to: str | None = None,
        escalate_after: Duration | None = None,
        editable: Sequence[str] = (),
        confirm: bool = False,
    ) -> Decision[Any]:
        """Waits until people approve. Raises `ApprovalDenied` or `ApprovalExpired` otherwise."""
        await self.turn.halt_if_looping()
        policy = Policy(group, quorum, timeout, escalate_to, escalate_after, editable, confirm)
        return await await_decision(self.turn, title, details, policy)

    async def tools(self, server: McpServer) -> list[Tool]:
        """The tools of an MCP server, without those that its rules deny."""
        return await list_tools(self, server)

    async def tool(self, server: McpServer, name: str, arguments: object = None) -> ToolResult:
        """Runs a tool at most once, after the approval that its rule asks for."""
        return await call_tool(self, server, name, arguments)

    async def sleep(self, duration: Duration) -> None:
        """Waits without holding a worker, across restarts."""
        await self.turn.halt_if_looping()
        # The duration is left out of the key, because it is often worked out from the present time.
        name = f"{seconds_in(duration):g} seconds"
        await self.turn.wait(wait_record(self.turn, Kind.TIMER, name, {}, duration))

    async def call(self, agent: str, content: object, *, skill: str | None = None) -> CallResult:
        """Gives work to another agent, named as `slug` or `tenant/slug`, and waits for it. Raises `CallFailed`."""
        message: dict[str, Any] = {"parts": msgspec.json.decode(f"[{','.join(encode_parts(content))}]")}
        return await call_agent(self, agent, message | ({"metadata": {"skillId": skill}} if skill else {}))

    async def find_agent(self, query: str) -> str:
        """The address of the registry's best match among the agents that this task may call."""
        found: str | None = await self.step("find agent", self.turn.host.delegation.find, query, returns=str | None)
        if found is None:
            raise CallFailed(f'No agent that this task may call matches "{query}".')
        return found

    async def history(self, limit: int = 100) -> list[Message]:
        """The latest messages of this conversation before this task. Earlier results appear as the agent's."""
        return await self.step("history", self.turn.host.history, limit, returns=list[Message])

    async def files(self, holder: HasParts | None = None) -> list[File]:
        """The files of a message or an artifact; by default, of the opening message. Those at a URL are fetched."""
        self.turn.branch()
        return await read_files(self.turn.host, (holder or self.message).parts)

    async def references(self, message: Message | None = None) -> list[Task]:
        """The caller's own tasks that the message names in `referenceTaskIds`, with their artifacts."""
        task_ids = list(dict.fromkeys((message or self.message).reference_task_ids or ()))
        if len(task_ids) > MAX_REFERENCES:
            raise Rejected(f"A message may refer to at most {MAX_REFERENCES} tasks.")
        if not task_ids:
            return []
        return await self.step("references", self.turn.host.referenced_tasks, task_ids, returns=list[Task])

    async def credential(self, description: str, *, timeout: Duration | None = None) -> str:
        """Waits, as auth-required, until the caller supplies a credential out of band. It is never recorded."""
        await self.turn.halt_if_looping()
        request = {"description": description}
        record = await self.turn.wait(wait_record(self.turn, Kind.CREDENTIAL, description, request, timeout))
        if record.status != Status.DONE:
            raise QuestionExpired(f'Nobody supplied "{description}" in time.')
        return await self.turn.host.credential(record.key)

    async def secret(self, name: str) -> str:
        """One of the tenant's secrets. It is read afresh and never recorded."""
        branch = self.turn.branch()
        secret = await self.turn.host.secret(name)
        # A replay skips a step's inside, and a short secret would match text that is not it.
        if not branch.step_key and len(secret) >= _SHORTEST_SECRET and secret.strip() not in self.turn.secrets:
            self.turn.secrets.append(secret.strip())
        return secret
