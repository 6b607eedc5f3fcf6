"""Whose work the running code is doing. Log lines are labelled with it, and spans and new tasks continue its trace."""

import re
from contextvars import ContextVar
from types import TracebackType
from typing import NamedTuple

_TRACEPARENT = re.compile(r"(?!ff)([0-9a-f]{2})-((?!0{32})[0-9a-f]{32}-(?!0{16})[0-9a-f]{16}-[0-9a-f]{2})(-.*)?")
_TRACESTATE = re.compile(r"[ -~]{1,512}")


class Subject(NamedTuple):
    tenant: str = ""
    agent: str = ""
    task: str = ""
    trace: str = ""  # a W3C `traceparent` and, after a space, any `tracestate`


current_subject: ContextVar[Subject] = ContextVar("current_subject", default=Subject())  # noqa: B039 (immutable)


class About:
    """`with About(subject):` An error that escapes is marked, since it is logged further out."""

    __slots__ = ("_outer", "subject")

    def __init__(self, subject: Subject) -> None:
        self.subject = subject

    def __enter__(self) -> None:
        self._outer = current_subject.set(self.subject)

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        current_subject.reset(self._outer)
        if error:
            vars(error).setdefault("_log_subject", self.subject)


def subject_of(error: BaseException | None) -> Subject:
    return getattr(error, "_log_subject", None) or current_subject.get()


def read_trace(traceparent: str, tracestate: str) -> str:
    """As W3C Trace Context asks, a malformed header counts as none, and a later version is read as version 00."""
    match = traceparent and _TRACEPARENT.fullmatch(traceparent.strip())
    if not match or (match[1] == "00" and match[3]):
        return ""
    return f"00-{match[2]} {tracestate}" if _TRACESTATE.fullmatch(tracestate) else f"00-{match[2]}"


def trace_headers(trace: str) -> dict[str, str]:
    return dict(zip(("traceparent", "tracestate"), trace.split(" ", 1), strict=False)) if trace else {}
