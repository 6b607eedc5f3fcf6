"""Compares what callers saw, what steps did and what the database went through."""

import json
from collections import Counter, defaultdict

from tests.chaos.load import FINAL

# Triggers keep every version of what the product overwrites. Writes to one task hold its lock, so `n` is their order.
WITNESS = """
    CREATE TABLE witness (n bigserial, task_id uuid, key text, name text, value text, tries int);
    CREATE FUNCTION witness_task() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        INSERT INTO witness (task_id, value) VALUES (NEW.id, NEW.state); RETURN NULL;
    END $$;
    CREATE TRIGGER witness AFTER UPDATE ON tasks_task FOR EACH ROW WHEN (OLD.state <> NEW.state)
        EXECUTE FUNCTION witness_task();
    CREATE FUNCTION witness_record() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        INSERT INTO witness (task_id, key, name, value, tries)
        VALUES (NEW.task_id, NEW.key, NEW.name, NEW.status, NEW.tries);
        RETURN NULL;
    END $$;
    CREATE TRIGGER witness AFTER INSERT OR UPDATE ON tasks_journalrecord FOR EACH ROW WHEN (NEW.kind = 'step')
        EXECUTE FUNCTION witness_record();
"""


def by_task(rows):
    grouped = defaultdict(list)
    for task_id, *row in rows:
        grouped[str(task_id)].append(row)
    return grouped


def violations(cluster, load, effects):
    logs = by_task(cluster.sql("SELECT task_id, seq, kind, key, body FROM tasks_event ORDER BY task_id, seq"))
    changes = by_task(cluster.sql("SELECT task_id, key, name, value, tries FROM witness ORDER BY n"))
    denied = by_task(cluster.sql("SELECT task_id FROM approvals_approval WHERE status = 'denied'"))
    states = dict(cluster.sql("SELECT id::text, state FROM tasks_task"))
    runs = Counter(effects.read_text().split())
    yield from (f"a caller got the error {error}" for error in load.surprises)
    started = Counter(json.loads(log[0][3])["messageId"] for log in logs.values())
    yield from (f"message {message_id} started {n} tasks" for message_id, n in started.items() if n > 1)
    for task_id, seen in load.tasks.items():
        state, log = states.get(task_id), logs[task_id]
        faults = [
            *_ending(seen, state, log, changes[task_id], task_id in denied),
            *_steps(seen, state, changes[task_id], runs, task_id in denied),
            *_deliveries(seen, log, load.webhooks[task_id]),
        ]
        yield from (f"{seen.kind} task {task_id}: {fault}" for fault in faults)


def _ending(seen, state, log, changes, denied):
    if state not in FINAL:
        yield f"it never ended, and is {state}"
        return
    endings = [value for key, _, value, _ in changes if key is None and value in FINAL]
    if endings != [state] or seen.endings != {state} or log[-1][2] != state:
        yield f"its ending changed: stored {endings}, seen {seen.endings}, last event {log[-1][1:3]}"
    expected = "CANCELED" if seen.canceled else "REJECTED" if denied else "COMPLETED"
    cut_off = seen.kind == "once" and "was cut off" in log[-1][3]
    if state != f"TASK_STATE_{expected}" and not cut_off:
        yield f"it ended as {log[-1][3]}, not {expected}"
    text = ""
    for _, kind, _, body in log:
        if kind in ("artifact", "chunk"):
            text = (text if kind == "chunk" else "") + "".join(part["text"] for part in json.loads(body)["parts"])
    whole = "".join(f"{number} " for number in range(20)) if seen.kind == "stream" else "paid"
    if not whole.startswith(text) or (state == "TASK_STATE_COMPLETED" and text != whole):
        yield f"its artifact is {text!r}"


def _steps(seen, state, changes, runs, denied):
    starts, recorded, ended = Counter(), set(), False
    for key, name, value, _ in changes:
        if key is None:
            ended = ended or value in FINAL
            continue
        if key in recorded:
            yield f"step {name} was written again after its outcome was recorded"
        if value != "open":
            recorded.add(key)
            continue
        starts[key, name] += 1
        if ended or (denied and name == "pay"):
            yield f"step {name} started after a cancel or a denial"
    for (key, name), count in starts.items():
        if runs[key] > (1 if (seen.kind, name) == ("once", "pay") else count) or (key in recorded and not runs[key]):
            yield f"step {name} ran {runs[key]} times, with {count} starts"
    if state == "TASK_STATE_COMPLETED" and len(recorded) != {"stream": 0, "parallel": 5}.get(seen.kind, 2):
        yield f"it completed with {len(recorded)} steps"


def _deliveries(seen, log, webhooks):
    if [seq for seq, *_ in log] != list(range(1, len(log) + 1)):
        yield "its log has a gap"
    public = [(seq, json.loads(body)) for seq, kind, _, body in log if kind in ("status", "artifact", "chunk")]
    streamed = [(seq, _content(event)) for stream in seen.streams for seq, event in stream[1:]]
    if streamed != public:
        yield f"its streams saw events {[seq for seq, _ in streamed]} of {[seq for seq, _ in public]}"
    # A webhook may come twice. Its id tells the receiver so.
    pushed = [_content(event) for event in dict(webhooks).values() if "task" not in event]
    if seen.has_webhook and pushed != [content for _, content in public]:
        yield f"{len(pushed)} webhooks came for {len(public)} events, or out of order"


def _content(event):
    (update,) = event.values()
    return update.get("artifact") or update["status"]
