"""Libraries put URLs and headers in their exceptions, and so credentials would reach the journal and the log."""

from agenthall.journal import Change, Ended, Record, Status
from agenthall.values import to_json

# A shorter one would match text, and JSON's own syntax, that is not the credential.
_SHORTEST = 6


def redact(change: Change, credential: str) -> None:
    if len(credential) < _SHORTEST:
        return
    if isinstance(change, Ended):
        change.reason, change.traceback = (text.replace(credential, "…") for text in (change.reason, change.traceback))
    elif isinstance(change, Record) and change.status == Status.FAILED and change.value:
        change.value = change.value.replace(to_json(credential)[1:-1], "…")
