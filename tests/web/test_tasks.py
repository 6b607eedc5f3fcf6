"""Finding tasks, reading their timelines, cancelling them and running them again."""

import base64
import html
import re

from playwright.async_api import expect

from hall_console.web.tasks import finding, log
from hall_platform.audit.models import AuditEntry
from hall_tasks.store.models import Task
from tests.web.furnishing import new_operator
from tests.web.people import visitor, window


def listed(response):
    return re.findall(r'/tasks/([0-9a-f-]{36})/" dir', response.text)


async def test_the_timeline_tells_the_story_in_order(furnished):
    async with visitor(furnished.owner, f"/t/{furnished.slug}") as owner:
        page = (await owner.get(f"/tasks/{furnished.tasks['paid']}/")).text.partition('class="timeline"')[2]
    story = ["Conference hotel", "Checking the policy", "Which cost center?", "Research", "Pay 900.00 to"]
    story += ["Within the travel budget.", "<bdi>pay</bdi>", "Artifact", "Completed", "HTTP 200"]
    places = [page.index(words) for words in story]
    assert places == sorted(places)
    assert page.count("Which cost center?") == 1


async def test_only_developers_see_tracebacks_and_what_steps_returned(furnished):
    failed, paid = (f"/t/{furnished.slug}/tasks/{furnished.tasks[name]}/" for name in ("failed", "paid"))
    for role, sees in (("developer", True), ("viewer", False), ("approver", False)):
        async with visitor(furnished.add_member(role)) as person:
            pages = [await person.get(failed), *[await person.get(f"{failed}events/{seq}/") for seq in range(1, 6)]]
            assert ["RuntimeError" in page.text for page in pages].count(True) == (2 if sees else 0)
            assert (">Result<" in (await person.get(paid)).text) == sees


async def test_search_and_filters(furnished):
    tasks = furnished.tasks
    async with visitor(furnished.owner, f"/t/{furnished.slug}") as owner:

        async def found(**query):
            return listed(await owner.get("/tasks/", params=query))

        assert await found(text="conference HOTEL") == [tasks["paid"]]
        assert await found(text="보고서") == [tasks["scripts"]]
        assert await found(text="%") == []
        assert await found(agent="expenses", state="TASK_STATE_INPUT_REQUIRED") == [tasks["waiting"]]
        assert await found(state="TASK_STATE_FAILED", caller=furnished.caller.pk) == [tasks["failed"]]
        assert await found(text=(await furnished.client().get(tasks["failed"]))["contextId"]) == [tasks["failed"]]
        assert await found(until="2020-01-01") == []
        by_id = await owner.get("/tasks/", params={"text": f" {tasks['paid'].upper()} "})
        assert by_id.headers["Location"].endswith(f"/tasks/{tasks['paid']}/")
        for query in ({"text": "\0"}, {"until": "9999-12-31"}, {"before": "x"}, {"caller": "9" * 30}):
            assert (await owner.get("/tasks/", params=query)).status_code == 400

        with furnished.scope():
            trial = Task.objects.filter(trial=True).first()
        assert str(trial.pk) not in await found()
        assert (await owner.get(f"/tasks/{trial.pk}/")).status_code == 404


def test_paging_through_small_windows_finds_each_task_once(furnished, monkeypatch):
    monkeypatch.setattr(finding, "FILTER_WINDOW", 1)
    with furnished.scope():
        for wanted in ({}, {"state": "TASK_STATE_COMPLETED"}, {"caller": furnished.caller}):
            pages = [finding.find_tasks(size=2, **wanted)]
            while pages[-1].older:
                pages.append(finding.find_tasks(size=2, before=pages[-1].older, **wanted))
            expected = Task.objects.filter(trial=False, **wanted).order_by("-id")
            assert [task for page in pages for task in page.tasks] == list(expected)
            assert len(pages) > 1


async def test_a_long_timeline_has_pages_and_keeps_earlier_versions(furnished):
    scribe = furnished.client("scribe")
    task = await scribe.send("45", metadata={"skillId": "revise"})
    await scribe.send("2", taskId=task["id"])
    pages, query = [], ""
    async with visitor(furnished.owner) as owner:
        while query is not None:
            pages.insert(0, (await owner.get(f"/t/{furnished.slug}/tasks/{task['id']}/{query}")).text)
            query = next(iter(re.findall(r'href="(\?skip=[\d-]+)"', pages[0])), None)
    whole = "".join(pages)
    assert len(pages) > 1
    assert re.findall(r"Before step (\d+)", whole) == [str(number) for number in range(45)]
    assert sorted(map(int, re.findall(r"<bdi>count (\d+)", whole))) == list(range(45))
    assert whole.index("Replaced later") < whole.index("The first draft") < whole.index("The final text")
    assert whole.count("Replaced later") == 1


async def test_what_a_page_has_no_room_for_is_one_click_away(furnished):
    count = log.MAX_CHUNKS + 50
    streamed = await furnished.client().send(f"chunks {count}")
    large = await furnished.client().send("x" * log.PAGE_BYTES + "END")
    async with visitor(furnished.owner) as owner:
        for task, ending in ((streamed, f" {count - 2} {count - 1}"), (large, "xEND")):
            page = (await owner.get(f"/t/{furnished.slug}/tasks/{task['id']}/")).text
            assert ending not in page
            assert ending in (await owner.get(re.findall(r'href="([^"]+/events/\d+/)"', page)[-1])).text


async def test_a_page_follows_its_task_and_cancels_it(furnished, browser):
    probe = furnished.client()
    task = await probe.send("chunks 100000 50", wait=False)
    developer = furnished.add_member("developer")
    async with window(browser, developer) as page:
        await page.goto(f"/t/{furnished.slug}/tasks/{task['id']}/")
        artifact = page.locator(".is-artifact .bubble")
        shown = len((await artifact.inner_text()).split())
        await expect(artifact).to_contain_text(f" {shown + 5} {shown + 6}")
        await page.get_by_role("button", name="Cancel task").click()
        await expect(page.locator("h1")).to_contain_text("Canceled")
    await probe.until(task["id"], "canceled")
    with furnished.scope():
        assert AuditEntry.objects.get(action="task.canceled", target=task["id"]).actor == developer.username


async def test_running_again_makes_the_person_the_caller_and_keeps_the_files(furnished):
    content = bytes(range(256)) * 2000  # large enough to be kept in storage
    first = await furnished.client().send([{"raw": base64.b64encode(content).decode(), "mediaType": "image/png"}])
    async with visitor(furnished.owner) as owner:
        page = await owner.post(f"/t/{furnished.slug}/tasks/{first['id']}/run-again/", follow_redirects=True)
        again = page.url.path.split("/")[-2]
        link = html.unescape(re.findall(r'href="([^"]+)" download', page.text)[0])
        assert f"/files/{again}/" in link
        assert (await owner.get(link)).content == content
    with furnished.scope():
        task = Task.objects.get(pk=again)
        assert task.requester == task.caller.user == furnished.owner
        assert AuditEntry.objects.get(action="task.rerun", target=first["id"]).details["new_task"] == again


async def test_running_again_commits_its_audit_entry_with_the_task(furnished, hall):
    first = await furnished.client().send("hello")
    async with visitor(furnished.owner) as owner:
        await owner.post(f"/t/{furnished.slug}/tasks/{first['id']}/run-again/")
    # A row's xmin names the transaction that wrote it.
    [(together,)] = hall.sql(
        "SELECT entry.xmin = event.xmin FROM audit_auditentry entry, tasks_event event "
        f"WHERE target = '{first['id']}' AND event.task_id = (details ->> 'new_task')::uuid AND event.seq = 1"
    )
    assert together


async def test_the_admin_cancels_through_the_runtime_and_edits_nothing(furnished):
    task = await furnished.client().send("ask")
    async with visitor(new_operator(), "/admin/tasks/task") as operator:
        assert (await operator.post(f"/{task['id']}/change/", data={"state": "x"})).status_code == 403
        for action in ("cancel", "run_each_again"):
            assert (await operator.post("/", data={"action": action, "_selected_action": task["id"]})).is_redirect
        ended = {"action": "cancel", "_selected_action": furnished.tasks["paid"]}
        assert "already completed" in (await operator.post("/", data=ended, follow_redirects=True)).text
    await furnished.client().until(task["id"], "canceled")
    with furnished.scope():
        assert AuditEntry.objects.filter(action="task.rerun", target=task["id"]).exists()
