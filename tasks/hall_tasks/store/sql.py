"""The hand-written statements of the hot path. Each serves a whole batch, passed as one JSON document."""

from collections.abc import Iterable
from typing import Any

import psycopg
from django.db import connections

from hall_platform.batching import ROW_BYTES
from hall_tasks.store.rows import TaskRow

_CHANGING = """
    skill observers deadline state status_at status_seq last_seq size journaled asking
    queued_at attempt writes losses alone crashes
""".split()  # noqa: SIM905
_COLUMNS = ", ".join(TaskRow.__struct_fields__)
_RECORD = "key, kind, name, digest, status, request, value, expires_at, tries"

READ_TASKS = "SELECT coalesce(json_agg(task), '[]')::text FROM tasks_task task WHERE id = ANY(%(ids)s::uuid[])"

LOCK_TASKS = """
    SELECT coalesce(json_agg(locked), '[]')::text
    FROM (SELECT * FROM tasks_task WHERE id = ANY(%(ids)s::uuid[]) ORDER BY id FOR NO KEY UPDATE) locked
"""

LOCK_QUEUED = """
    SELECT coalesce(json_agg(locked), '[]')::text
    FROM json_to_recordset(%(shares)s::json) share(agent_id bigint, most int), LATERAL (
        SELECT * FROM tasks_task
        WHERE agent_id = share.agent_id AND queued_at IS NOT NULL AND losses BETWEEN %(least)s AND %(most)s
        ORDER BY queued_at LIMIT share.most FOR NO KEY UPDATE SKIP LOCKED
    ) locked
"""

LOCK_NUMBER = "SELECT pg_advisory_xact_lock(%(space)s::int, %(number)s::int)::text"

INSERT_TASKS = f"""
    INSERT INTO tasks_task ({_COLUMNS})
    SELECT {_COLUMNS} FROM json_populate_recordset(NULL::tasks_task, %(created)s::json)
"""

# The rows are locked, so each conflicts. An UPDATE would be a join, and one that was planned while the table was
# nearly empty reads the whole table.
UPDATE_TASKS = f"""
    INSERT INTO tasks_task ({_COLUMNS})
    SELECT {_COLUMNS} FROM json_populate_recordset(NULL::tasks_task, %(changed)s::json)
    ON CONFLICT (id) DO UPDATE
    SET {", ".join(f"{column} = excluded.{column}" for column in _CHANGING)}, lease_until = CASE
        WHEN excluded.lease_until IS NOT NULL THEN clock_timestamp() + %(lease)s * interval '1s'
    END
"""

INSERT_EVENTS = """
    INSERT INTO tasks_event (task_id, seq, kind, key, body, last, fingerprint, at)
    SELECT task_id, seq, kind, key, body, last IS TRUE, fingerprint, %(now)s
    FROM json_populate_recordset(NULL::tasks_event, %(events)s::json)
"""

UPSERT_RECORDS = f"""
    INSERT INTO tasks_journalrecord AS old (task_id, {_RECORD}, started_at, updated_at)
    SELECT task_id, {_RECORD}, %(now)s, %(now)s
    FROM json_populate_recordset(NULL::tasks_journalrecord, %(records)s::json)
    ON CONFLICT (task_id, key) DO UPDATE
    SET status = excluded.status, value = excluded.value, tries = excluded.tries, updated_at = excluded.updated_at,
        request = coalesce(excluded.request, old.request), expires_at = excluded.expires_at
"""

INSERT_USAGE = """
    INSERT INTO usage_usagechange (tenant_id, agent_id, caller_id, day, tasks, completed, failed, stored_bytes)
    SELECT tenant_id, agent_id, caller_id, day, tasks, completed, failed, stored_bytes
    FROM json_populate_recordset(NULL::usage_usagechange, %(usage)s::json)
"""

FIND_MESSAGES = """
    SELECT replace(fingerprint::text, '-', ''), task_id::text FROM tasks_event
    WHERE fingerprint = ANY(%(fingerprints)s::uuid[])
"""

READ_JOURNALS = f"SELECT task_id::text, {_RECORD} FROM tasks_journalrecord WHERE task_id = ANY(%(ids)s::uuid[])"

# Answers can be large, and the lifecycle needs only to know that there is one.
READ_WAITS = """
    SELECT task_id::text, key, kind, name, digest, status, request, NULL, expires_at, tries FROM tasks_journalrecord
    WHERE task_id = ANY(%(ids)s::uuid[]) AND kind <> 'step' AND status IN ('open', 'withdrawn')
"""

READ_FOR_TURNS = """
    SELECT task_id::text, kind, key, CASE WHEN kind <> 'progress' THEN body END, last FROM tasks_event
    WHERE task_id = ANY(%(ids)s::uuid[]) AND (seq = 1 OR kind IN ('request', 'progress', 'artifact', 'chunk'))
    ORDER BY task_id, seq
"""

_WANTED = "(wanted.history AND kind = 'message' OR wanted.artifacts AND kind IN ('artifact', 'chunk'))"
READ_SNAPSHOTS = f"""
    SELECT ordinality - 1, context_id, created_at, least(last_seq, wanted.upto), weight, kinds, keys, bodies
    FROM ROWS FROM (
        json_to_recordset(%(wanted)s::json)
        AS (id uuid, agent_id bigint, caller_id bigint, upto int, history bool, artifacts bool)
    ) WITH ORDINALITY wanted,
    LATERAL (
        SELECT id, agent_id, caller_id, context_id, last_seq, created_at,
            CASE WHEN wanted.history OR wanted.artifacts THEN {ROW_BYTES} * last_seq::bigint + CASE
                WHEN size < %(heaviest)s::bigint / 2 OR last_seq > %(heaviest)s::bigint / {ROW_BYTES} THEN size
                ELSE (  -- its size counts files and steps too, and the log is short enough to weigh
                    SELECT coalesce(sum(octet_length(body)), 0) FROM tasks_event WHERE task_id = wanted.id AND {_WANTED}
                )
            END ELSE 0 END AS weight,
            CASE WHEN wanted.upto < status_seq THEN (
                SELECT max(seq) FROM tasks_event
                WHERE task_id = wanted.id AND seq <= wanted.upto AND kind IN ('status', 'progress')
            ) ELSE status_seq END AS status_seq
        FROM tasks_task WHERE id = wanted.id OFFSET 0
    ) task,
    LATERAL (
        SELECT array_agg(kind) kinds, array_agg(key) keys, array_agg(body) bodies FROM (
            SELECT kind, key, body FROM tasks_event
            WHERE task_id = task.id AND weight <= %(heaviest)s::bigint AND seq <= least(task.last_seq, wanted.upto)
                AND seq >= CASE WHEN wanted.history OR wanted.artifacts THEN 1 ELSE task.status_seq END
                AND (seq = task.status_seq OR {_WANTED})
            ORDER BY seq
        ) entries
    ) log
    WHERE task.agent_id = wanted.agent_id AND task.caller_id = wanted.caller_id
"""

PAGE_EVENTS = 1000
# A page also ends with the event that takes it past a megabyte.
READ_EVENTS = f"""
    SELECT ordinality - 1, seq, kind, key, body, last
    FROM ROWS FROM (json_to_recordset(%(wanted)s::json) AS (id uuid, after int)) WITH ORDINALITY wanted, LATERAL (
        SELECT *, sum(octet_length(body)) OVER (ORDER BY seq) - octet_length(body) AS bytes_before FROM tasks_event
        WHERE task_id = wanted.id AND seq > wanted.after ORDER BY seq LIMIT {PAGE_EVENTS}
    ) page
    WHERE bytes_before < 1000000 ORDER BY ordinality, seq
"""

READ_LAST_SEQS = "SELECT id::text, last_seq FROM tasks_task WHERE id = ANY(%(ids)s::uuid[])"

# A task that is locked is skipped: whoever writes it extends its lease.
RENEW_LEASES = """
    WITH held AS (
        SELECT task.id, task.lease_until FROM json_each_text(%(held)s::json) mine, LATERAL (
            SELECT id, lease_until, attempt FROM tasks_task WHERE id = mine.key::uuid OFFSET 0
        ) task
        WHERE task.attempt = mine.value::int AND task.lease_until IS NOT NULL
    ), renewed AS (
        UPDATE tasks_task SET lease_until = now() + %(lease)s * interval '1s' WHERE id = ANY(ARRAY(
            SELECT id FROM tasks_task
            WHERE id = ANY(ARRAY(SELECT id FROM held WHERE lease_until < now() + %(lease)s * interval '0.75s'))
                AND lease_until IS NOT NULL
            FOR NO KEY UPDATE SKIP LOCKED
        ))
    )
    SELECT id::text FROM held
"""

# Hops from one agent to the next in the index, so a long queue costs no more than a short one.
_WAITING = """
    WITH RECURSIVE waiting(agent_id) AS (
        SELECT min(agent_id) FROM tasks_task WHERE queued_at IS NOT NULL
        UNION ALL
        SELECT (SELECT min(agent_id) FROM tasks_task WHERE queued_at IS NOT NULL AND agent_id > waiting.agent_id)
        FROM waiting WHERE agent_id IS NOT NULL
    )
"""

AGENTS_WITH_WORK = f"""
    {_WAITING}
    SELECT (SELECT queue FROM catalog_agent WHERE id = agent_id), agent_id FROM waiting WHERE agent_id IS NOT NULL
"""

AGENTS_BACKED_UP = f"""
    {_WAITING}
    SELECT agent_id FROM waiting WHERE EXISTS (
        SELECT FROM tasks_task WHERE agent_id = waiting.agent_id AND queued_at IS NOT NULL
        ORDER BY queued_at OFFSET %(most)s - 1
    )
"""


def run(statement: str, **parameters: object) -> list[tuple[Any, ...]]:
    """Runs in Django's transaction, but with psycopg's own cursor, which binds on the server and prepares."""
    connection = connections["default"]
    connection.ensure_connection()
    with connection.wrap_database_errors, psycopg.Cursor(connection.connection) as cursor:
        cursor.execute(statement, parameters, binary=True)
        return cursor.fetchall() if cursor.pgresult and cursor.pgresult.nfields else []


def run_together(statements: list[str], **parameters: object) -> None:
    """Several writes in one round trip."""
    leading = ", ".join(f"write{number} AS ({statement}\n)" for number, statement in enumerate(statements[:-1]))
    run(f"WITH {leading} {statements[-1]}" if leading else statements[-1], **parameters)


def array(ids: Iterable[str]) -> str:
    """UUIDs as an array literal, which is far quicker to send than a list."""
    return "{" + ",".join(ids) + "}"
