"""Artifacts, whole or streamed. A replay skips output only while it equals what is stored."""

import asyncio
from types import TracebackType
from typing import Any, Self

from agenthall.journal import Chunk, StoredArtifact
from agenthall.parts import encode_parts
from agenthall.turn import Turn

# The newest chunk is held back for up to twice this long, so that the one marked last can carry content.
_HOLD_SECONDS = 0.25


class Output:
    """One artifact being written."""

    def __init__(
        self, turn: Turn, name: str, description: str | None, metadata: dict[str, Any] | None, artifact_id: str = ""
    ) -> None:
        """With the id of an earlier output, this one replaces it."""
        self.artifact_id = artifact_id or turn.next_key(f"artifact:{name}")
        self._turn = turn
        self._step_key = turn.branch().step_key
        about = {"name": name, "description": description, "metadata": metadata}
        self._about = {field: value for field, value in about.items() if value}
        self._stored = turn.journal.artifacts.setdefault(self.artifact_id, StoredArtifact())
        self._parts: list[str] = []
        self._sent = 0  # how many of the parts are stored
        self._timer: asyncio.TimerHandle | None = None

    async def __aenter__(self) -> Self:
        self._turn.before_ending.add(self._flush)
        return self

    async def __aexit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        self._turn.before_ending.discard(self._flush)
        if error is None:
            self.finish([])
        else:
            self.leave()

    async def write(self, chunk: object) -> None:
        """Adds text, data, bytes or a `Part` to the artifact."""
        if self._turn.branch().step_key != self._step_key:
            raise RuntimeError("A replay skips a step, so open the stream inside the step that writes to it.")
        if chunk == "":
            return
        self._send(len(self._parts))
        self._add(encode_parts(chunk))
        if self._timer is None:
            self._flush_if_idle(-1)
        await self._turn.host.keep_pace()

    def leave(self) -> None:
        """Stores what was written, without marking the artifact as complete."""
        self._stop_timer()
        self._flush()

    def finish(self, parts: list[str]) -> None:
        self._stop_timer()
        self._turn.branch()
        self._add(parts)
        if self._sent == len(self._parts):
            if self._sent == len(self._stored.parts) and (self._stored.complete or not self._parts):
                return
            self._sent = 0  # nothing is held back to carry the mark, so the whole artifact does
        self._parts = self._parts or encode_parts("")
        self._send(len(self._parts), last=True)

    def _add(self, parts: list[str]) -> None:
        stored = self._stored.parts
        for part in parts:
            if len(self._parts) == self._sent < len(stored) and stored[self._sent] == part:
                self._sent += 1
            self._parts.append(part)

    def _send(self, end: int, *, last: bool = False) -> None:
        if end <= self._sent:
            return
        stored = self._stored
        append = 0 < self._sent == len(stored.parts) and not stored.complete
        parts = self._parts[self._sent if append else 0 : end]
        if append:
            stored.parts += parts
        else:
            stored.parts = list(parts)
        self._sent, stored.complete = end, last
        self._turn.host.write(Chunk(self.artifact_id, {} if append else self._about, parts, append, last))

    def _stop_timer(self) -> None:
        if self._timer:
            self._timer.cancel()

    def _flush(self) -> None:
        if not self._turn.over:
            self._send(len(self._parts))

    def _flush_if_idle(self, count_before: int) -> None:
        if count_before == len(self._parts):
            self._timer = None
            self._flush()
        else:
            self._timer = asyncio.get_running_loop().call_later(_HOLD_SECONDS, self._flush_if_idle, len(self._parts))
