"""Any order of callers, workers, approvers and sweepers keeps the lifecycle's promises."""

import os
from datetime import timedelta

from django.db import transaction
from django.utils import timezone
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

from agenthall.journal import Chunk, Ended, HandedOver, Kind, Paused, Record
from agenthall.values import to_json
from agenthall.wire import INTERRUPTED_STATES, TERMINAL_STATES, TaskState
from hall_agents.catalog.directory import serve
from hall_agents.catalog.models import Agent, AgentVersion
from hall_platform.callers.authentication import Principal
from hall_platform.refusals import Refusal
from hall_tasks import lifecycle
from hall_tasks.accepting import Submission, accept_all
from hall_tasks.snapshots import Wanted, read_pages, read_snapshots
from hall_tasks.store import sql
from hall_tasks.store.editing import editing
from tests.harness import message


class Lifecycle(RuleBasedStateMachine):
    def __init__(self, served, principal):
        super().__init__()
        self.served, self.principal = served, principal
        self.id = accept_all([Submission(served, principal, message("go"))])[0].task_id
        self.accepted, self.log, self.chunks = 1, [], []
        self.lease = None  # the attempt that may write
        self.writes, self.last_write = 0, None
        self.ended_with = None

    def edit(self, change):
        with editing([self.id]) as edit:
            return change(edit, edit.tasks[self.id])

    @property
    def task(self):
        return self.edit(lambda _, task: task)

    def waits(self, status="open"):
        return [row[1] for row in sql.run(sql.READ_WAITS, ids=sql.array([self.id])) if row[5] == status]

    def write(self, *changes):
        self.writes += 1
        self.last_write = (self.lease, self.writes, list(changes))
        assert self.edit(lambda edit, task: lifecycle.write(edit, task, *self.last_write))

    @precondition(lambda self: self.task.queued_at)
    @rule(alone=st.booleans())
    def claim(self, alone):
        self.edit(lambda edit, task: lifecycle.begin_turn(edit, task, alone=alone))
        self.lease, self.writes = self.task.attempt, 0

    @precondition(lambda self: self.lease)
    @rule()
    def stream(self):
        part = to_json({"text": str(len(self.chunks))})
        self.write(Chunk("a", {}, [part], bool(self.chunks), False))
        self.chunks.append(part)

    @precondition(lambda self: self.lease)
    @rule(kind=st.sampled_from([Kind.QUESTION, Kind.TIMER]), due=st.booleans(), pause=st.booleans())
    def wait(self, kind, due, pause):
        key = os.urandom(16).hex()
        question = to_json({"messageId": key, "parts": [{"text": "?"}]})
        expires_at = timezone.now() + timedelta(days=-1 if due else 1)
        self.write(Record(key, kind, "wait", "", request=question, expires_at=expires_at))
        self.wanted = [*self.waits(), *self.waits("withdrawn")[:1]]
        if pause:
            self.pause(0)

    @precondition(lambda self: self.lease and hasattr(self, "wanted"))
    @rule(dropped=st.integers(0, 2))
    def pause(self, dropped):
        self.write(Paused(self.wanted[dropped:] or self.wanted))
        self.lease = None

    @precondition(lambda self: self.lease)
    @rule(
        ending=st.sampled_from([HandedOver(), HandedOver(), Ended(TaskState.COMPLETED), Ended(TaskState.FAILED, "x")])
    )
    def finish(self, ending):
        self.write(ending)
        self.lease = None

    @precondition(lambda self: self.last_write)
    @rule()
    def repeat_a_write_whose_outcome_was_lost(self):
        before = self.task.last_seq
        self.edit(lambda edit, task: lifecycle.write(edit, task, *self.last_write))
        assert self.task.last_seq == before

    @rule(attempt=st.integers(1, 4))
    def write_from_a_stale_worker(self, attempt):
        if attempt != self.lease:
            assert not self.edit(lambda e, task: lifecycle.write(e, task, attempt, 99, [Ended(TaskState.COMPLETED)]))

    @precondition(lambda self: self.lease)
    @rule()
    def lose_the_lease(self):
        self.edit(lifecycle.lose_lease)
        self.lease = None

    @rule(twice=st.booleans())
    def answer(self, twice):
        before, sent = self.task, message("yes", taskId=self.id)
        is_asking = before.asking in self.waits()
        outcomes = accept_all([Submission(self.served, self.principal, sent) for _ in range(1 + twice)])
        assert all(isinstance(outcome, Refusal) != is_asking for outcome in outcomes)
        self.accepted += is_asking

    @rule()
    def sweep(self):
        self.edit(lifecycle.expire_waits)

    @precondition(lambda self: len(self.log) > 6)
    @rule()
    def cancel(self):
        try:
            self.edit(lifecycle.cancel)
        except Refusal:
            assert self.ended_with
        self.lease = None
        assert self.task.state in TERMINAL_STATES

    @invariant()
    def the_log_only_grows_and_stops_at_the_end(self):
        (log,) = read_pages([(self.id, 0)])
        assert log[: len(self.log)] == self.log
        assert [entry.seq for entry in log] == list(range(1, self.task.last_seq + 1))
        self.log = log
        if self.task.state in TERMINAL_STATES:
            self.ended_with = self.ended_with or log[-1]
            assert log[-1] == self.ended_with and log[-1].key == self.task.state
        else:
            assert not self.ended_with

    @invariant()
    def the_task_is_never_stranded(self):
        task, waits = self.task, self.waits()
        assert bool(task.lease_until) == bool(self.lease)
        if task.state in TERMINAL_STATES:
            assert not (task.queued_at or waits)
        else:
            assert task.queued_at or task.lease_until or waits
        if task.state in INTERRUPTED_STATES:
            assert task.asking in waits and not (task.queued_at or task.lease_until)

    @invariant()
    def the_snapshot_holds_each_message_and_chunk_once(self):
        (snapshot,) = read_snapshots([Wanted(self.id, self.served.agent.pk, self.principal.caller_id)])
        assert snapshot.state == self.task.state
        assert sum("ROLE_USER" in body for body in snapshot.history) == self.accepted
        assert not self.chunks or f'"parts":[{",".join(self.chunks)}]' in snapshot.to_json()


def test_the_lifecycle(new_team):
    team = new_team()
    with team.scope():
        agent = Agent.objects.create(tenant=team.tenant, slug="model")
        version = AgentVersion.objects.create(tenant=team.tenant, agent=agent, number=1, manifest={})
    options = settings(
        max_examples=40,
        stateful_step_count=30,
        derandomize=True,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )

    def machine():
        return Lifecycle(serve(agent, version), Principal(team.caller.pk))

    with transaction.atomic():  # never committed, so that a running sweeper cannot join in
        run_state_machine_as_test(machine, settings=options)
        transaction.set_rollback(True)
