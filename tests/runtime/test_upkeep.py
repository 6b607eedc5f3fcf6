from datetime import timedelta

from django.db import transaction
from django_scopes import scopes_disabled

from agenthall.wire import TaskState
from hall_agents.catalog.directory import serve
from hall_agents.catalog.models import Agent, AgentVersion
from hall_platform.callers.authentication import Principal
from hall_tasks import lifecycle, upkeep
from hall_tasks.accepting import Submission, accept_all
from hall_tasks.store.models import Task
from tests.harness import message


def test_a_task_that_cannot_be_swept_holds_up_no_other(new_team, monkeypatch, caplog):
    team, end = new_team(), lifecycle.end
    with scopes_disabled(), transaction.atomic():  # never committed, so that a running sweeper cannot join in
        agent = Agent.objects.create(tenant=team.tenant, slug="late", task_timeout=timedelta(hours=-1))
        served = serve(agent, AgentVersion.objects.create(tenant=team.tenant, agent=agent, number=1, manifest={}))
        submissions = [Submission(served, Principal(team.caller.pk), message(text)) for text in "abc"]
        bad = accept_all(submissions)[1].task_id
        monkeypatch.setattr(lifecycle, "end", lambda edit, task, how: 1 / 0 if task.id == bad else end(edit, task, how))
        upkeep.enforce_deadlines()
        left = Task.objects.filter(agent=agent).exclude(state=TaskState.FAILED)
        assert [str(task.id) for task in left] == [bad]
        assert bad in caplog.text
        transaction.set_rollback(True)
