"""Versions, and the gate that stands between a draft and its callers."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.conf import settings
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import IntegrityError, connection, transaction
from django.http import Http404
from django.utils import timezone

from hall_agents.catalog import publishing
from hall_agents.catalog.agents import create_agent, update_agent
from hall_agents.catalog.listener import exemption_for
from hall_agents.catalog.models import AgentVersion, Trial
from hall_agents.catalog.upkeep import claim_due, recheck_versions
from hall_agents.catalog.versions import draft_version
from hall_agents.conformance.report import Report
from hall_platform.audit.models import AuditEntry
from hall_platform.callers.models import ApiKey
from hall_platform.people.models import User
from hall_platform.secrets.actions import delete_secret, set_secret
from hall_tasks.store.models import Task
from tests.harness import RpcError, Up, artifact_text, eventually
from tests.harness.installation import run_agenthall, status_of
from tests.harness.services import scratch
from tests.web.people import visitor


async def greeting(team):
    try:
        return artifact_text(await team.client("greeter").send("Bo", metadata={"skillId": "greet"}))
    except RpcError as error:
        return str(error)


async def serves(team, text):
    async def check():
        return await greeting(team) == text

    return await eventually(check)


def states(team, agent):
    with team.scope():
        return list(agent.versions.order_by("number").values_list("state", flat=True))


async def test_a_version_is_verified_published_rolled_back_and_retired(team):
    agent = team.publish("greeter")
    second = draft_version(team.owner, agent, settings={"greeting": "Hej"})
    assert draft_version(team.owner, agent) == second
    assert states(team, agent) == ["published", "draft"]
    assert publishing.verify_version(team.owner, second).passed
    assert states(team, agent) == ["published", "verified"]
    assert await greeting(team) == "Hello, Bo"

    waiting = await team.client("greeter").send({"not": "a name"}, metadata={"skillId": "tip"})
    assert waiting["status"]["state"] == "TASK_STATE_INPUT_REQUIRED"
    publishing.publish_version(team.owner, second)
    await serves(team, "Hej, Bo")
    assert states(team, agent) == ["retired", "published"]
    assert artifact_text(await team.client("greeter").send("5", taskId=waiting["id"])) == "Hello, and thanks"

    assert publishing.roll_back(team.owner, agent).number == 1
    await serves(team, "Hello, Bo")
    with pytest.raises(ValidationError, match="No earlier version"):
        publishing.roll_back(team.owner, agent)

    publishing.retire_agent(team.owner, agent)
    assert states(team, agent) == ["retired", "retired"]
    await eventually(lambda: status_of(f"{team.url('greeter')}/.well-known/agent-card.json") == 404)


async def test_a_failing_version_is_refused_with_the_reason_and_the_published_one_keeps_serving(team):
    agent = team.publish("greeter")
    broken = draft_version(team.owner, agent, settings={"broken": True})
    with pytest.raises(publishing.GateFailed, match=r"skill\.sample.*The greeter is out of order"):
        publishing.publish_version(team.owner, broken)
    assert states(team, agent) == ["published", "draft"]
    assert not Report.model_validate(broken.report).passed
    assert await greeting(team) == "Hello, Bo"
    with pytest.raises(ValidationError, match="cannot be changed: published"):
        update_agent(team.owner, agent, published=broken)


@pytest.mark.parametrize(("base", "end"), [("/t", "/"), ("/api/v1/tenants", "")], ids=["console", "API"])
async def test_neither_publishing_nor_rolling_back_gets_a_failing_version_past_the_gate(team, base, end):
    agent, secret = create_agent(team.owner, team.tenant, "greeter"), set_secret(None, team.tenant, "DOOR_CODE", "1")
    for chosen in ({"needs_secret": True}, {"greeting": "Hej"}):
        publishing.publish_version(team.owner, draft_version(team.owner, agent, settings=chosen))
    draft_version(team.owner, agent, settings={"broken": True})
    delete_secret(None, secret)  # which breaks the first version
    async with visitor(team.owner, f"{base}/{team.slug}/agents/greeter") as owner:
        for move, reason in {"versions/3/publish": "The greeter is out of order", "roll-back": "skill.sample"}.items():
            answer = await owner.post(f"/{move}{end}", follow_redirects=True)
            assert reason in answer.text
            assert states(team, agent) == ["retired", "published", "draft"]
    await serves(team, "Hej, Bo")


def test_the_gate_runs_only_safe_samples_once_and_leaves_no_way_in(team):
    agent = team.publish("greeter")
    with team.scope():
        assert set(Task.objects.values_list("skill", "trial")) == {("greet", True), ("whisper", True)}
        assert not Trial.objects.exists()
        assert not ApiKey.objects.filter(caller__kind="gate").exists()
        count = Task.objects.count()
        assert team.publish("greeter").published == agent.published
        assert Task.objects.count() == count
    findings = Report.model_validate(agent.published.report).findings
    assert sum((f.check, f.outcome) == ("push.payloads", "passed") for f in findings) == 4
    assert ("card.signature", "passed") in {(f.check, f.outcome) for f in findings}
    assert [f.declared for f in findings if (f.check, f.outcome) == ("skill.sample", "untested")] == ["the skill tip"]


@pytest.mark.parametrize(
    "fields",
    [
        {"access": {"api_key": False, "oauth2": False, "mutual_tls": True}, "card_needs_credential": True},
        {"access": {"api_key": False, "oauth2": False, "anonymous": True}, "streaming": False},
        {"serves_jsonrpc": False, "push_notifications": False, "host_name": "greeter.example.com"},
    ],
)
def test_any_way_of_serving_passes_the_gate(team, fields):
    agent = create_agent(None, team.tenant, "hello", **fields)
    assert publishing.publish_version(team.owner, draft_version(team.owner, agent, source="greeter")).passed


def test_bad_drafts_and_wrong_people_are_refused(new_team):
    team = new_team()
    agent = create_agent(team.owner, team.tenant, "greeter")
    for fields, why in [
        ({"settings": {"broken": "perhaps"}}, "broken: Input should be a valid boolean"),
        ({"settings": {"greeting": "\0"}}, "NUL"),
        ({"source": "os.system"}, "not installed"),
        ({"kind": "shell"}, "kinds of agent"),
    ]:
        with pytest.raises(ValidationError, match=why):
            draft_version(team.owner, agent, **fields)
    version = draft_version(team.owner, agent)
    with pytest.raises(PermissionDenied):
        publishing.publish_version(team.add_member("viewer"), version)
    with pytest.raises(Http404):
        publishing.publish_version(new_team().owner, version)
    with pytest.raises(PermissionDenied, match="operator"):
        update_agent(team.owner, agent, host_name="mine.example.com")
    with team.scope(), pytest.raises(IntegrityError, match="never changes"), transaction.atomic():
        AgentVersion.objects.filter(pk=version.pk).update(settings={"broken": True})


def test_a_card_that_the_code_no_longer_matches_fails(new_team):
    team = new_team()
    agent = create_agent(None, team.tenant, "greeter")
    version = draft_version(None, agent)
    version.pk, version.number = None, 2
    version.manifest["card"]["skills"][0]["inputModes"].append("application/pdf")
    version.save()
    with pytest.raises(publishing.GateFailed, match=r"version\.matches-code.*no longer takes application/pdf"):
        publishing.publish_version(None, version)


async def test_the_sweeper_announces_drift_and_recovery(team, hall):
    User.objects.filter(pk=team.owner.pk).update(email=f"{team.slug}@example.com")
    secret = set_secret(team.owner, team.tenant, "DOOR_CODE", "1")
    agent = create_agent(team.owner, team.tenant, "greeter")
    publishing.publish_version(team.owner, draft_version(team.owner, agent, settings={"needs_secret": True}))
    delete_secret(team.owner, secret)
    with team.scope():
        agent.versions.update(recheck_at=timezone.now())
        await recheck_versions()
        await eventually(lambda: agent.refresh_from_db() or agent.drift)
        assert "skill.sample" in agent.drift
        assert (agent.halted, agent.listing.drifting) == ("", True)
        await eventually(lambda: f"To: {team.slug}@example.com" in hall.log("up"))

        set_secret(team.owner, team.tenant, "DOOR_CODE", "1")
        publishing.verify_version(None, agent.published)
        news = AuditEntry.objects.filter(tenant=team.tenant, action__in=["agent.drifted", "agent.recovered"])
        assert [entry.action for entry in news.order_by("pk")] == ["agent.drifted", "agent.recovered"]


def test_a_due_version_goes_to_one_sweeper(new_team):
    def claim(_):
        try:
            return claim_due(AgentVersion)
        finally:
            connection.close()

    team = new_team()
    version = draft_version(None, create_agent(None, team.tenant, "greeter"))
    with team.scope(), ThreadPoolExecutor(6) as threads:
        AgentVersion.objects.update(recheck_at=timezone.now())
        assert list(threads.map(claim, range(6))).count(version) <= 1  # the hall's own sweeper may win
        assert not AgentVersion.objects.filter(recheck_at__lte=timezone.now()).exists()


def test_only_the_gates_receiver_is_exempt_from_the_guard(database):
    hook = f"/gate/trial-{'0' * 32}/{'0' * 16}"
    assert exemption_for(settings.LISTENER_URL + hook)
    for url in (f"{settings.LISTENER_URL}/admin/", f"{settings.LISTENER_URL}{hook}/../../../admin/", hook):
        assert not exemption_for(url)


def test_verify_exercises_streaming_push_and_signatures_on_the_demo(hall):
    options = ["--api-key", hall.key(), "--jwks", f"{hall.url}/keys/acme/jwks.json", "--format", "json"]
    result = run_agenthall("verify", f"{hall.url}/a2a/acme/probe", *options)
    assert result.returncode == 0, result.stdout + result.stderr
    findings = json.loads(result.stdout)["findings"]
    assert {each["check"] for each in findings if each["outcome"] != "passed"} == {
        "auth.good",
        "auth.misplaced",
    }  # tokens
    assert {"streaming.order", "push.payloads", "card.signature"} <= {each["check"] for each in findings}


SOURCE = """
from agenthall import Agent, Failed
agent = Agent({name!r})
@agent.skill(safe_sample="hi")
async def {skill}(ctx) -> str:
    {body}
"""


async def test_up_gates_changed_code_only_and_halts_an_agent_whose_new_code_fails(tmp_path):
    def write(name, skill="echo", body="return ctx.text"):
        (tmp_path / f"{name}.py").write_text(SOURCE.format(name=name, skill=skill, body=body))
        return tmp_path / f"{name}.py"

    # The gate needs neither the public address nor an opening in the outbound guard.
    env = {"AGENTHALL_PUBLIC_URL": "https://agents.invalid"}
    with Up(scratch() / "changing", write("same"), write("grown"), write("spoilt"), env=env) as up:
        up.stop()
        write("grown", skill="repeat")
        write("spoilt", skill="repeat", body="raise Failed('Not finished yet.')")
        up.start()
        gated = up.sql(
            "SELECT target, action FROM audit_auditentry WHERE action IN ('version.verified', 'version.refused')"
        )
        assert sorted(gated) == [
            ("grown v1", "version.verified"),
            ("grown v2", "version.verified"),
            ("same v1", "version.verified"),
            ("spoilt v1", "version.verified"),
            ("spoilt v2", "version.refused"),
        ]
        await eventually(lambda: "default/spoilt takes no new tasks. spoilt v2 did not pass" in up.log("up"))
        assert "Not finished yet." in up.log("up")
        assert artifact_text(await up.client("default/grown").send("hi")) == "hi"

        async def is_refused():
            message = {"messageId": "1", "role": "ROLE_USER", "parts": [{"text": "hi"}]}
            return (
                "takes no new tasks"
                in (await up.client("default/spoilt").post("SendMessage", {"message": message})).text
            )

        await eventually(is_refused)
