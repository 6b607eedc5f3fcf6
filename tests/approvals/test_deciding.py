import asyncio
from datetime import timedelta

import pytest
from django.core.exceptions import PermissionDenied, ValidationError
from django.http import Http404
from django.utils import timezone

from hall_agents.catalog.models import Agent
from hall_platform.audit.models import AuditEntry
from hall_platform.database import in_database
from hall_platform.people.models import User
from hall_platform.tenants.models import Member
from hall_tasks.approvals.access import access_approval
from hall_tasks.approvals.actions import Conflict, answer, approve, deny
from hall_tasks.approvals.deciders import deciders, waiting_for
from hall_tasks.store.editing import editing
from hall_tasks.store.models import JournalRecord

TRIP = {
    "leaving": "2030-05-01",
    "travel_class": "economy",
    "hotel": {"city": "Köln", "postcode": "50667"},
    "guests": [{"name": "Ann", "vegetarian": True}],
}


async def test_a_message_decides_nothing(office):
    approval = await office.request(group="finance", quorum=2)
    for plea in ("yes", {"approved": True}):
        status = (await office.client.send(plea, taskId=str(approval.task_id)))["status"]
        assert status["state"] == "TASK_STATE_INPUT_REQUIRED"
        assert "2 members of the group finance" in status["message"]["parts"][0]["text"]
        assert approval.link in status["message"]["parts"][0]["text"]
    assert office.reread(approval).is_open


async def test_a_quorum_takes_different_people(office):
    approval = await office.request(group="finance", quorum=2, details={"big": 9007199254740993})
    approve(office.ann, approval, comment="Fine")
    assert approve(office.ann, approval).is_open
    assert approve(office.bo, approval, comment="Agreed").status == "approved"
    result = await office.result(approval)
    assert result["details"] == {"big": 9007199254740993}
    assert (result["by"], result["comment"]) == ([office.ann.username, office.bo.username], "Fine\nAgreed")
    with office.team.scope():
        audited = AuditEntry.objects.filter(action="approval.approved", details__approval=str(approval.pk))
        assert sorted(audited.values_list("actor", flat=True)) == sorted(result["by"])


async def test_one_denial_ends_it_and_nul_is_harmless(office):
    approval = await office.request(title="Pay\0 now", group="finance", quorum=2, details={"a\0": "b\0"})
    assert approval.details == {"a\0": "b\0"}
    approve(office.ann, approval)
    deny(office.bo, approval, comment="Too\0 much")
    assert await office.rejection(approval) == '"Pay\\x00 now" was denied: Too\\x00 much'


async def test_who_may_decide(office, new_team):
    owner, finance = office.team.owner, {office.ann, office.bo, office.cy}
    anns = office.client_of(office.ann)
    cases = [
        (await office.request(), {owner, office.approver}),
        (await office.request(group="finance"), finance),
        (await office.request(group="finance", escalate_to="board", escalate_after=3600), finance),
        (await office.request(anns, group="finance"), finance - {office.ann}),
        (await office.request(office.client_of(owner)), {office.approver}),
        (await office.request(anns, confirm=True), {office.ann}),
        (await office.request(confirm=True), set()),
        (await office.request(group="nobody"), set()),
        (await office.request(anns, ask="number", group="finance"), finance),
    ]
    operator = User.objects.get(username="admin")
    for approval, expected in cases:
        assert set(deciders(approval)) == expected
        for user in (*finance, owner, office.approver, office.director, operator):
            assert (approval in waiting_for(user)) == (user in expected)
            if user not in expected:
                with pytest.raises(PermissionDenied):
                    answer(user, approval, 1) if approval.is_question else approve(user, approval)
    stranger = new_team().owner
    for attempt in (lambda: access_approval(stranger, approval.pk), lambda: deny(stranger, approval)):
        with pytest.raises(Http404):
            attempt()


async def test_the_vote_of_someone_who_left_no_longer_counts(own_office):
    approval = await own_office.request(group="finance", quorum=2)
    approve(own_office.ann, approval)
    with own_office.team.scope():
        Member.objects.filter(user=own_office.ann).delete()
    assert approve(own_office.bo, approval).is_open
    assert not approve(own_office.cy, approval).is_open


async def test_an_edit_resets_earlier_votes(office):
    approval = await office.request(group="finance", quorum=2, details="order", editable=["amount", "due"])
    approve(office.ann, approval, edits={"amount": "900.00"})
    assert approve(office.bo, approval, edits={"amount": "450.50"}).is_open
    with pytest.raises(Conflict, match="edited"):
        approve(office.cy, approval, revision=1)
    assert approval in waiting_for(office.ann)
    approve(office.ann, approval, revision=2)
    result = await office.result(approval)
    assert (result["details"]["amount"], result["pin"]) == ("450.50", "4711")
    assert result["by"] == [office.bo.username, office.ann.username]


@pytest.mark.parametrize(
    ("details", "edits"),
    [
        ("order", {"supplier": "Me"}),
        ("order", {"seats": 0}),
        ("order", {"seats": "many"}),
        ({"seats": 3}, {"seats": "many"}),
        ({"seats": 1}, {"seats": True}),
        ({"seats": "a"}, {"seats": "\ud800"}),
        ({"seats": 1.5}, {"seats": float("inf")}),
    ],
)
async def test_edits_must_be_allowed_and_fit(office, details, edits):
    approval = await office.request(group="finance", details=details, editable=["seats"])
    with pytest.raises(ValidationError):
        approve(office.ann, approval, edits=edits)
    assert office.reread(approval).revision == 1


async def test_an_edit_that_the_type_refuses_is_asked_again(office):
    approval = await office.request(group="finance", details="order", editable=["seats"])
    approve(office.ann, approval, edits={"seats": 13})
    again = await office.reopened(approval)
    assert "no table seats thirteen" in again.request["fault"]
    approve(office.ann, again, edits={"seats": 12})
    assert (await office.result(again))["details"]["seats"] == 12


async def test_of_two_decisions_at_once_the_loser_is_told_the_outcome(office):
    for _ in range(3):
        approval = await office.request(group="finance")
        attempts = [(approve, office.ann), (deny, office.bo), (approve, office.ann)]
        outcomes = await asyncio.gather(*(in_database(*each, approval) for each in attempts), return_exceptions=True)
        [won] = [outcome for outcome in outcomes if not isinstance(outcome, Conflict)]
        winner = office.ann if won.status == "approved" else office.bo
        assert {str(lost) for lost in outcomes if lost is not won} == {
            f"Nothing was changed. This request was {won.status} by {winner}."
        }
        await office.client.until(str(approval.task_id), "completed" if won.status == "approved" else "rejected")


async def test_cancelling_closes_the_approval(office):
    approval = await office.request(group="finance")
    await office.client.cancel(str(approval.task_id))
    assert approval not in waiting_for(office.ann)
    with pytest.raises(Conflict, match="withdrawn"):
        approve(office.ann, approval)


async def test_expiry(office):
    approval = await office.request(group="finance", timeout=0.5)
    assert await office.rejection(approval) == 'Nobody decided "Buy it" in time.'
    with pytest.raises(Conflict, match="expired"):
        approve(office.ann, approval)


async def test_the_deadline_holds_before_the_sweeper_comes(office):
    approval = await office.request(group="finance", timeout=3600)
    with office.team.scope(), editing([approval.task_id]):
        JournalRecord.objects.filter(key=approval.pk.hex).update(expires_at=timezone.now() - timedelta(seconds=1))
        with pytest.raises(Conflict, match="expired"):
            approve(office.ann, approval)
    assert "in time" in await office.rejection(approval)


async def test_a_question_to_a_group(office):
    question = await office.request(ask="trip", group="finance")
    with pytest.raises(ValidationError) as refused:
        answer(office.ann, question, TRIP | {"hotel": {"city": "Köln", "postcode": "5"}, "guests": []})
    assert refused.value.message_dict.keys() == {"hotel.postcode", "guests"}
    with pytest.raises(ValidationError):
        approve(office.ann, question)
    answer(office.ann, question, TRIP)
    assert await office.result(question) == {"answer": TRIP}


async def test_a_tenant_requires_approval_before_a_skill(team):
    agent = team.publish("probe")
    with team.scope():
        Agent.objects.filter(pk=agent.pk).update(skills_needing_approval=["probe"])
    client = team.client()

    async def held(text):
        while (task := await client.send(text))["status"]["state"] != "TASK_STATE_INPUT_REQUIRED":
            await asyncio.sleep(0.2)  # workers cache agents for a few seconds
        assert "artifacts" not in task
        return waiting_for(team.owner).get(task_id=task["id"])

    allowed, refused = await held("hello"), await held("fail")
    assert allowed.details == {"message": "hello"}
    approve(team.owner, allowed)
    deny(team.owner, refused)
    assert (await client.until(str(allowed.task_id), "completed"))["artifacts"][0]["parts"] == [{"text": "hello"}]
    await client.until(str(refused.task_id), "rejected")


async def test_a_trial_task_waits_but_asks_nobody(office, hall):
    approval = await office.request(group="finance", details="order", editable=["seats"])
    hall.sql("UPDATE tasks_task SET trial = true WHERE id = %s", approval.task_id)
    approve(office.ann, approval, edits={"seats": 13})  # so that it asks again
    await office.client.until(str(approval.task_id), "input-required")
    assert list(office.approvals(task_id=approval.task_id)) == [approval]
