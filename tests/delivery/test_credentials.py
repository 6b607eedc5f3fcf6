import hashlib
import secrets

import pytest

from agenthall import Agent, Context
from agenthall.testing import start
from hall_platform.tenants.members import remove_member
from hall_platform.tenants.models import Member
from hall_tasks.credentials.models import Credential
from tests.harness import artifact_text
from tests.harness.browsing import sign_in
from tests.web.people import visitor

SIGN_IN = {"metadata": {"skillId": "sign_in"}}


@pytest.fixture
def token():
    return f"tok-{secrets.token_hex(8)}"


def addresses(task):
    assert task["status"]["state"] == "TASK_STATE_AUTH_REQUIRED"
    return task["status"]["message"]["metadata"]


def kept(team, task):
    with team.scope():
        return Credential.objects.filter(task=task["id"]).count()


def everything_stored(hall):
    tables = ["tasks_event", "tasks_journalrecord", "credentials_credential", "audit_auditentry"]
    return str([hall.sql(f"SELECT t::text FROM {table} t") for table in tables]) + hall.log()


async def test_the_stream_stays_open_and_the_task_resumes_by_itself(crew, hall, http, token):
    client = crew.client("clerk")
    async with client.stream("go", **SIGN_IN) as events:
        task, _, asked = [await anext(events) for _ in range(3)]
        task, url = task["task"], addresses(asked["statusUpdate"])["credentialUrl"]
        assert (await http.post(url, json={"credential": token}, headers=client.headers)).status_code == 204
        states = [event["statusUpdate"]["status"]["state"] async for event in events]
    assert states == ["TASK_STATE_WORKING", "TASK_STATE_INPUT_REQUIRED"]
    assert kept(crew, task) == 1 and token not in everything_stored(hall)
    late = await http.post(url, json={"credential": "another"}, headers=client.headers)
    assert "no longer waits" in late.json()["error"]["message"]
    assert artifact_text(await client.send("yes", taskId=task["id"])) == hashlib.sha256(token.encode()).hexdigest()
    assert kept(crew, task) == 0


async def test_only_the_caller_can_supply_it(crew, http):
    client = crew.client("clerk")
    task = await client.send("go", **SIGN_IN)
    url, body = addresses(task)["credentialUrl"], {"credential": "x"}
    assert (await http.post(url, json=body)).status_code == 401
    assert (await http.post(url, json=body, headers={"X-API-Key": crew.add_caller("rival")[1]})).status_code == 404
    assert (await http.post(url.replace("/clerk/", "/probe/"), json=body, headers=client.headers)).status_code == 404
    for bad in (b"", b'{"credential": 1}', b'{"credential": " "}', b'{"credential": "\xff"}'):
        assert (await http.post(url, content=bad, headers=client.headers)).status_code == 400
    assert (await client.get(task["id"]))["status"] == task["status"]


async def test_it_is_kept_out_of_messages_and_tracebacks(crew, hall, http, token):
    client = crew.client("clerk")
    task = await client.send("go", **SIGN_IN)
    task = await client.send(f"Here it is: {token}", taskId=task["id"])
    await http.post(addresses(task)["credentialUrl"], json={"credential": token}, headers=client.headers)
    await client.until(task["id"], "input-required")
    assert (await client.send("fail", taskId=task["id"]))["status"]["state"] == "TASK_STATE_FAILED"
    stored = everything_stored(hall)
    assert "GET /me?token=… failed" in stored and token not in stored
    assert kept(crew, task) == 0


async def test_the_requester_enters_it_on_a_page(crew, hall, page, token):
    client = crew.client("clerk", crew.add_caller("personal", created_by=crew.owner)[1])
    mine, other = await client.send("go", **SIGN_IN), await crew.client("clerk").send("go", **SIGN_IN)
    await sign_in(page, hall.url, crew.owner.username, crew.password)
    key = other["status"]["message"]["messageId"]
    assert (await page.goto(f"{hall.url}/credentials/{other['id']}/{key}/")).status == 404
    await page.goto(addresses(mine)["credentialPage"])
    await page.get_by_text("A token for the <calendar>.").wait_for()
    await page.get_by_label("Credential").fill(f" {token} ")
    await page.get_by_role("button", name="Send to the agent").click()
    await page.get_by_text("carries on by itself").wait_for()
    await client.until(mine["id"], "input-required")
    assert artifact_text(await client.send("yes", taskId=mine["id"])) == hashlib.sha256(token.encode()).hexdigest()


async def test_a_requester_who_has_left_the_tenant_no_longer_finds_the_page(crew):
    leaving = crew.add_member("owner")
    task = await crew.client("clerk", crew.add_caller("leaving", created_by=leaving)[1]).send("go", **SIGN_IN)
    url = addresses(task)["credentialPage"]
    async with visitor(leaving) as person:
        assert (await person.get(url)).status_code == 200
        with crew.scope():
            remove_member(None, Member.objects.get(user=leaving))
        assert (await person.get(url)).status_code == 404
        assert (await person.post(url, data={"secret": "too late"})).status_code == 404


def test_the_test_kit_supplies_one_or_lets_it_expire():
    agent = Agent("calendar")

    @agent.skill
    async def length(ctx: Context) -> int:
        return len(await ctx.credential("A token", timeout=60))

    assert start(agent).state == "auth-required"
    assert start(agent).supply("abc").result == 3
    assert start(agent).skip(61).reason == 'Nobody supplied "A token" in time.'
