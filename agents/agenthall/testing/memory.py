"""A host that keeps one task in memory, and takes the turn away as often as a worker could lose it."""

import asyncio
import contextvars
import copy
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from types import ModuleType
from typing import Any, Self

from agenthall.agent import Agent
from agenthall.context import Context
from agenthall.errors import ReplayMismatch
from agenthall.files import UnreadableFile
from agenthall.journal import (
    Assignment,
    Change,
    Chunk,
    Ended,
    Ending,
    HandedOver,
    Journal,
    Kind,
    Paused,
    Progress,
    Record,
    SkillChosen,
    Status,
    StoredArtifact,
)
from agenthall.skills import Skill
from agenthall.turn import Turn
from agenthall.wire import Message, Task, TaskState

_ADVICE = "Put whatever can change from run to run, such as the time, a random value or a lookup, in ctx.step."


class UnsafeToReplay(AssertionError):
    """The skill behaved differently when it ran again."""


@dataclass
class MemoryHost:
    agent: Agent
    assignment: Assignment
    secrets: Mapping[str, str]
    earlier: Sequence[Message]
    replay: bool
    urls: Mapping[str, bytes] = field(default_factory=dict)
    references: Sequence[Task] = ()
    credentials: dict[str, str] = field(default_factory=dict)  # by the wait's key
    journal: Journal = field(default_factory=Journal)
    about: dict[str, dict[str, Any]] = field(default_factory=dict)  # by artifact id
    progress: list[list[str]] = field(default_factory=list)
    calls: dict[str, Message] = field(default_factory=dict)  # by link
    skipped: timedelta = timedelta()
    _finished: set[str] = field(default_factory=set)  # artifacts that were complete when this turn began

    async def run(self) -> Paused | Ended:
        """Runs turns until the task pauses or ends."""
        missed: Counter[str] = Counter()
        while isinstance(ending := await self._run_turn(), HandedOver):
            # A parallel branch may not have got there yet, but it cannot keep failing to.
            missed = Counter({name: missed[name] + 1 for name in self._steps_not_reached()})
            if missed and missed.most_common(1)[0][1] > 100:
                self._check_steps_reached()
        if isinstance(ending, Ended) and ending.state == TaskState.FAILED:
            if f"{ReplayMismatch.__name__}: " in ending.traceback:
                raise UnsafeToReplay(ending.traceback)
            return ending
        self._check_steps_reached()
        if self.replay and isinstance(ending, Paused):
            again = await self._run_turn()
            if isinstance(again, Paused) and set(again.waits) != set(ending.waits):
                changed = ", ".join(self.journal.records[key].name for key in set(ending.waits) - set(again.waits))
                raise UnsafeToReplay(
                    f'"{changed}" was asked differently on replay, so no answer would count. {_ADVICE}'
                )
            return await self.run() if isinstance(again, HandedOver) else again
        return ending

    async def _run_turn(self) -> Ending:
        self._ending: asyncio.Future[Ending] = asyncio.get_running_loop().create_future()
        self._finished = {key for key, artifact in self.journal.artifacts.items() if artifact.complete}
        assignment, journal = copy.deepcopy((self.assignment, self.journal))
        self._turn: Turn = self.agent.start_turn(assignment, journal, self, contextvars.Context())
        ending = await self._ending
        while unwinding := [task for task, branch in self._turn.family.members.items() if branch.owned]:
            await asyncio.wait(unwinding, timeout=0.05)
        return ending

    def _steps_not_reached(self) -> set[str]:
        return {name for (name, _), keys in self._turn.unvisited.items() if keys}

    def _check_steps_reached(self) -> None:
        if names := self._steps_not_reached():
            raise UnsafeToReplay(f'Step "{min(names)}" ran, but a replay did not reach it again. {_ADVICE}')

    def write(self, change: Change) -> None:
        match change:
            case Record():
                self.journal.records[change.key] = replace(change)
                if self.replay and change.kind == Kind.STEP and change.status != Status.OPEN:
                    self._turn.hand_over()
            case Chunk():
                self._store_chunk(change)
            case Progress():
                self.journal.progress.add(change.key)
                self.progress.append(change.parts)
            case SkillChosen():
                self.assignment.skill_id = change.skill_id
            case _ if not self._ending.done():
                self._ending.set_result(change)

    def _store_chunk(self, chunk: Chunk) -> None:
        if chunk.artifact_id in self._finished and not self._ending.done():
            name = self.about[chunk.artifact_id].get("name")
            self._ending.set_exception(UnsafeToReplay(f'Artifact "{name}" came out differently on replay. {_ADVICE}'))
            self._turn.abandon()
        if not chunk.append:
            self.journal.artifacts[chunk.artifact_id] = StoredArtifact()
            self.about[chunk.artifact_id] = chunk.about
        stored = self.journal.artifacts[chunk.artifact_id]
        stored.parts += chunk.parts
        stored.complete = chunk.last

    @property
    def delegation(self) -> Self:
        return self

    async def send(self, link: str, agent: str | dict[str, Any], message: dict[str, Any]) -> None:
        self.calls[link] = Message.model_validate(message)

    async def follow(self, link: str, hear: object) -> None:
        pass

    async def find(self, query: str) -> str:
        return query

    async def commit(self) -> None:
        await asyncio.sleep(0)

    async def keep_pace(self) -> None:
        pass

    def now(self) -> datetime:
        return datetime.now(UTC) + self.skipped

    def trying(self, record: Record) -> AbstractContextManager[None]:
        return nullcontext()

    async def back_off(self, seconds: float) -> None:
        self.skipped += timedelta(seconds=seconds)

    async def admit(self, ctx: Context, skill: Skill, details: object) -> None:
        pass

    async def history(self, limit: int) -> list[Message]:
        return list(self.earlier[-limit:])

    async def recall(self, name: str) -> str | None:
        return None

    async def http_client(self, httpx: ModuleType, **options: Any) -> Any:
        return httpx.AsyncClient(**options)

    async def secret(self, name: str) -> str:
        if name not in self.secrets:
            raise LookupError(f"The skill needs a secret: pass `secrets={{{name!r}: …}}` to `start`.")
        return self.secrets[name]

    async def referenced_tasks(self, task_ids: list[str]) -> list[Task]:
        return [task for task in self.references if task.id in task_ids]

    async def download(self, url: str, max_bytes: int) -> bytes:
        if url not in self.urls:
            raise UnreadableFile(f"The skill reads a URL: pass `urls={{{url!r}: …}}` to `start`.")
        return self.urls[url]

    async def credential(self, key: str) -> str:
        return self.credentials[key]
