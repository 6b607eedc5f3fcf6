"""The product's main jobs, done as their users do them."""

import httpx
import pytest
from a2a.client import A2ACardResolver, ClientConfig, ClientFactory
from a2a.types import GetTaskRequest, SendMessageRequest, SubscribeToTaskRequest, TaskState
from django.utils.crypto import get_random_string
from google.protobuf.json_format import MessageToDict, ParseDict
from playwright.async_api import expect

from tests.harness import Client, Cluster, message
from tests.harness.browsing import close, sign_in


async def press(page, name, role="button"):
    await page.get_by_role(role, name=name, exact=True).first.click()


async def last_status(client, content, **fields):
    request = ParseDict({"message": message(content, **fields)}, SendMessageRequest())
    return [event async for event in client.send_message(request)][-1].status_update


@pytest.mark.parametrize("server", ["uvicorn", "daphne"])
async def test_a_claim_waits_through_a_restart_and_is_paid_once(server, page):
    with Cluster(server=server) as hall:
        async with httpx.AsyncClient(headers={"X-API-Key": hall.key("acme/app")}, timeout=90, trust_env=False) as http:
            card = await A2ACardResolver(http, f"{hall.url}/a2a/acme/expenses").get_agent_card()
            client = ClientFactory(ClientConfig(httpx_client=http)).create(card)

            asked = await last_status(client, {"payee": "Conference hotel", "amount": 900})
            assert asked.status.message.parts[0].text == "Which cost center?"
            waiting = await last_status(client, "CC-7", taskId=asked.task_id)
            assert waiting.status.state == TaskState.TASK_STATE_INPUT_REQUIRED
            assert "group finance" in waiting.status.message.parts[0].text

            hall.restart()
            hall.flush_valkey()
            assert hall.sql("SELECT count(*) FROM demo_payment") == [(0,)]
            events = client.subscribe(SubscribeToTaskRequest(id=asked.task_id))
            assert (await anext(events)).task.status.state == TaskState.TASK_STATE_INPUT_REQUIRED

            await sign_in(page, hall.url, "finance-1", hall.password("finance-1"))
            await page.goto(f"{hall.url}/inbox/")
            await expect(page.get_by_role("heading", name="Pay 900.00 to Conference hotel")).to_be_visible()
            await press(page, "Approve")
            await expect(page.get_by_text("This request was approved by finance-1.")).to_be_visible()

            assert [event async for event in events][-1].status_update.status.state == TaskState.TASK_STATE_COMPLETED
            task = await client.get_task(GetTaskRequest(id=asked.task_id))
        receipt = MessageToDict(task.artifacts[0].parts[0].data)
        assert (receipt["amount"], receipt["cost_center"]) == (900, "CC-7")
        [(key, amount)] = hall.sql("SELECT idempotency_key, amount FROM demo_payment")
        assert (receipt["reference"], amount) == (f"PAY-{key[:10].upper()}", 900)
        # The ledger would hide a second payment with the same key, and the journal does not.
        assert hall.sql("SELECT tries FROM tasks_journalrecord WHERE name = 'pay'") == [(1,)]


async def join(browser, inviter, username):
    """Follows the link that the inviter was just shown, in a browser of one's own."""
    link = await inviter.locator("pre").inner_text()
    page = await (await browser.new_context()).new_page()
    page.set_default_timeout(60_000)
    await page.goto(link)
    await page.fill("[name=username]", username)
    password = get_random_string(20)
    for field in ("password1", "password2"):
        await page.fill(f"[name={field}]", password)
    await press(page, "Create account and join")
    await expect(page.get_by_role("heading", name="Overview")).to_be_visible()
    return page


async def test_a_new_team_goes_from_nothing_to_deciding(hall, browser, page):
    slug = f"new-{get_random_string(8).lower()}"
    await sign_in(page, hall.url, "admin", hall.password("admin"))
    await page.goto(f"{hall.url}/tenants/new/")
    for name, text in {"name": "Büro Nord", "slug": slug, "owner": f"{slug}@example.com"}.items():
        await page.fill(f"[name={name}]", text)
    await press(page, "Create tenant")
    owner = await join(browser, page, slug)

    approvers = []
    for name in (f"{slug}-1", f"{slug}-2"):
        await owner.goto(f"{hall.url}/t/{slug}/members/invite/")
        await owner.get_by_label("Email address").fill(f"{name}@example.com")
        await owner.get_by_label("Approver:").check()
        await press(owner, "Send invitation")
        approvers.append(await join(browser, owner, name))
        await press(approvers[-1], "Inbox", "link")
        await expect(approvers[-1].get_by_text("You are all caught up")).to_be_visible()
    first, second = approvers

    assert (await owner.goto(f"{hall.url}/t/{slug}/agents/-/new/")).ok
    await press(owner, "desk", "heading")
    await press(owner, "Check and publish")
    await press(owner, "Callers", "link")
    await press(owner, "New caller", "link")
    await owner.fill("[name=name]", "shop")
    await owner.check("[name=all_agents]")
    await press(owner, "Create caller")
    await press(owner, "New key", "link")
    await press(owner, "Create key")
    client = Client(f"{hall.url}/a2a/{slug}/desk", await owner.locator("pre").inner_text())

    # Neither approver loads a page from here until they decide.
    agreed = await client.send({"title": "Order laptops", "quorum": 2})
    await press(first, "Approve")
    await expect(second.get_by_text("1 of 2 approved")).to_be_visible()
    await press(second, "Approve")
    result = (await client.until(agreed["id"], "completed"))["artifacts"][0]["parts"][0]["data"]
    assert result["by"] == [f"{slug}-1", f"{slug}-2"]

    denied = await client.send({"title": "Order a yacht"})
    await first.get_by_role("link", name="Order a yacht").click()
    await first.get_by_label("Comment").fill("We have one.")
    await press(first, "Deny")
    assert "We have one." in str((await client.until(denied["id"], "rejected"))["status"])

    expired = await client.send({"title": "Order lunch", "timeout": 1})
    await client.until(expired["id"], "rejected")
    await press(second, "History", "link")
    for title, outcome in {"laptops": "Approved", "a yacht": "Denied", "lunch": "Expired"}.items():
        await expect(second.get_by_role("link", name=f"Order {title}")).to_contain_text(outcome)
    for person in (owner, *approvers):
        await close(person.context)
