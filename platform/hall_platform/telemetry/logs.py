"""Log lines, as JSON or as text. Both carry the subject's ids, and drop what libraries quote from the data."""

import json
import logging
import re
import time
from datetime import UTC, datetime

from hall_platform.telemetry.subjects import Subject, subject_of

_QUOTED_DATA = re.compile(
    r", input_value=(?:.{0,300}|(?s:.{0,300}?))(?=, input_type=)"  # by pydantic
    r"|\n[ |]*(?:DETAIL|CONTEXT|LINE \d+): .*"  # by PostgreSQL
)
# While a service is away, these say so again at every try.
_REPEATERS = ("psycopg.pool", "channels_redis", "celery.worker.consumer", "kombu", "opentelemetry")
QUIET_SECONDS = 60


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return json.dumps(self.fields(record))

    def fields(self, record: logging.LogRecord) -> dict[str, str]:
        subject = getattr(record, "subject", None)
        if not isinstance(subject, Subject):
            subject = subject_of(record.exc_info[1] if record.exc_info else None)
        message, tenant = record.getMessage(), subject.tenant
        # Django names the path, which is the secret of an invitation or of a file's link.
        if match := getattr(request := getattr(record, "request", None), "resolver_match", None):
            message = message.replace(getattr(request, "path"), f"/{match.route}")  # noqa: B009
            tenant = tenant or match.kwargs.get("tenant", "")
        traceback = self.formatException(record.exc_info) if record.exc_info else getattr(record, "traceback", "")
        fields = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": _QUOTED_DATA.sub("", message).rstrip(),
            "tenant": tenant,
            "agent": subject.agent,
            "task_id": subject.task,
            "trace_id": subject.trace[3:35],
            "span_id": subject.trace[36:52],
            "traceback": _QUOTED_DATA.sub("", traceback).rstrip(),
        }
        return {name: value for name, value in fields.items() if value or name == "message"}


class TextLines(JsonLines):
    def format(self, record: logging.LogRecord) -> str:
        fields = self.fields(record)
        ids = "".join(f" {name}={fields[name]}" for name in ("tenant", "task_id", "trace_id") if name in fields)
        line = f"{self.formatTime(record, '%H:%M:%S')} {record.levelname} {record.name}: {fields['message']}{ids}"
        return f"{line}\n{fields['traceback']}" if "traceback" in fields else line


class OnceAMinute(logging.Filter):
    """Lets each library that reports an outage say so in one line a minute."""

    def __init__(self) -> None:
        super().__init__()
        self._quiet_until: dict[str, float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        is_probe = getattr(record, "status_code", None) == 503  # Django reports each answer of /readyz
        source = "django" if is_probe else next(filter(record.name.startswith, _REPEATERS), None)
        if source is None or record.levelno == logging.CRITICAL:
            return True
        if time.monotonic() < self._quiet_until.get(source, 0):
            return False
        self._quiet_until[source] = time.monotonic() + QUIET_SECONDS
        cause = f" ({record.exc_info[1]!r})" if record.exc_info else ""
        record.msg, record.args, record.exc_info = " ".join(record.getMessage().split()) + cause, (), None
        record.subject = Subject()  # it is not about whoever happened to open the connection
        return True
