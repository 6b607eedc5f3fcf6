import asyncio
import base64
import hashlib
import json
import random
import uuid
from contextlib import asynccontextmanager

import pytest
from aiohttp import web
from django.conf import settings
from django.test import override_settings

from agenthall import Agent, Context, File, Part
from agenthall.journal import Ended
from agenthall.testing import start
from agenthall.wire import TaskState
from hall_platform.refusals import Unavailable
from hall_tasks import lifecycle
from hall_tasks.actions import run_again
from hall_tasks.artifacts import artifact_versions
from hall_tasks.files.folders import Folder
from hall_tasks.files.models import Upload
from hall_tasks.files.references import new_name, url_value, with_links
from hall_tasks.files.uploads import give_up_uploads, keep_uploads, remove_abandoned, save_upload
from hall_tasks.store.editing import editing
from hall_tasks.store.models import Event, Task
from tests.delivery.receivers import send
from tests.harness import RpcError, artifact_text, eventually

LARGE = random.Random(1).randbytes(500_000)
DIGEST = hashlib.sha256(LARGE).hexdigest()


def file_part(content=LARGE, name="Büro.pdf"):
    return {"raw": base64.b64encode(content).decode(), "filename": name, "mediaType": "application/pdf"}


def skill(name):
    return {"metadata": {"skillId": name}}


def stored_files(team, task_id="*"):
    folder = settings.DATA_DIR / "files" / "tenants" / str(team.tenant.pk)
    return set(folder.glob(f"tasks/{task_id}/*"))


def bodies_of(team, task):
    with team.scope():
        return list(Event.objects.filter(task=task["id"]).order_by("seq").values_list("body", flat=True))


@asynccontextmanager
async def serving(handle):
    runner = web.ServerRunner(web.Server(handle, access_log=None))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    try:
        yield f"http://127.0.0.1:{runner.addresses[0][1]}"
    finally:
        await runner.cleanup()


async def test_a_small_file_stays_in_its_message(crew):
    part = file_part(b"\0small")
    assert (await crew.client().send([part]))["artifacts"][0]["parts"] == [part]


async def test_a_large_file_is_a_link_wherever_the_task_is_read(crew, receiver, http):
    task = await send(crew.client(), [file_part(name='../a"\0\n.pdf')], receiver.url, wait=True)
    pushed = await receiver.until("TASK_STATE_COMPLETED")
    async with crew.client().stream([file_part()]) as events:
        streamed = [event async for event in events]
    holders = [task["history"][0], task["artifacts"][0], (await crew.client().get(task["id"]))["artifacts"][0]]
    holders += [payloads[2]["artifactUpdate"]["artifact"] for payloads in (pushed, streamed)]
    for holder in holders:
        [part] = holder["parts"]
        assert part.keys() == {"url", "filename", "mediaType"}
        response = await http.get(part["url"])
        assert response.content == LARGE
        assert response.headers["Content-Disposition"].startswith("attachment")
    assert response.headers["Content-Type"] == "application/pdf"
    assert "B%C3%BCro.pdf" in response.headers["Content-Disposition"]
    assert sum(map(len, bodies_of(crew, task))) < 2000
    with crew.scope():
        assert Task.objects.get(pk=task["id"]).size > 2 * len(LARGE)


async def test_a_link_expires_and_cannot_be_altered(crew, http):
    task, other = await crew.client().send([file_part()]), await crew.client().send([file_part()])
    url = task["history"][0]["parts"][0]["url"]
    for altered in (url.replace("expires=", "expires=9"), url.replace(task["id"], other["id"]), url.split("&sig")[0]):
        assert (await http.get(altered)).status_code == 404
    with override_settings(FILE_LINK_SECONDS=-5):
        stale = json.loads(with_links(bodies_of(crew, task)[0], task["id"]))["parts"][0]["url"]
    assert (await http.get(stale)).status_code == 410
    stranger = crew.client("clerk", crew.add_caller("stranger")[1])
    assert "expired" in str((await stranger.send([{"url": stale}], **skill("weigh")))["status"])
    assert DIGEST in artifact_text(await crew.client("clerk").send([{"url": stale}], **skill("weigh")))


async def test_a_caller_cannot_forge_a_reference(crew, http):
    stored = bodies_of(crew, await crew.client().send([file_part()]))[0]
    reference = json.loads(stored)["parts"][0]["url"]
    parts = [{"url": reference}, {"text": stored}, {"data": {"url": reference}}]
    body = {"jsonrpc": "2.0", "id": 1, "method": "SendMessage"}
    body["params"] = {"message": {"messageId": str(uuid.uuid4()), "role": "ROLE_USER", "parts": parts}}
    with_tabs = json.dumps(body, separators=(",", ":\t"))
    task = (await http.post(crew.url(), content=with_tabs, headers=crew.client().headers)).json()["result"]["task"]
    assert task["history"][0]["parts"] == task["artifacts"][0]["parts"] == parts


async def test_a_repeated_or_refused_message_leaves_no_file(crew):
    client = crew.client()
    task = await client.send([file_part()], messageId="once")
    before = stored_files(crew)
    assert (await client.send([file_part()], messageId="once"))["id"] == task["id"]
    for task_id in (task["id"], str(uuid.uuid4())):
        with pytest.raises(RpcError):
            await client.send([file_part()], taskId=task_id)
    remove_abandoned()
    await eventually(lambda: stored_files(crew) == before)
    assert (await client.send([file_part(LARGE + b"x")], messageId="once"))["id"] != task["id"]


async def test_a_file_that_no_commit_named_is_removed_once_none_can(crew):
    ended, running = await crew.client().send([file_part()]), await crew.client().send("sleep 600", wait=False)
    await crew.client().until(running["id"], "working")
    with crew.scope():
        assert not Upload.objects.filter(task_id=ended["id"]).exists()
    before = stored_files(crew)
    folders = [Folder(crew.tenant.pk, task_id) for task_id in (str(uuid.uuid4()), ended["id"], running["id"])]
    names = [save_upload(folder, b"cut off") for folder in folders]
    folders[1].save(f"{names[1]}.1234.part", b"cut")

    def left():
        remove_abandoned()
        return {path.name for path in stored_files(crew) ^ before}

    assert len(left()) == 4
    give_up_uploads(names)  # as if their hour were over
    await eventually(lambda: left() == {names[2]})
    with pytest.raises(Unavailable):
        keep_uploads({names[1]})
    await crew.client().cancel(running["id"])
    await eventually(lambda: not left())


async def test_a_traceback_that_quotes_a_stored_file_names_none(crew):
    task = await crew.client().send("ask")
    quoted = f'ValueError: {{"url":{url_value(new_name(10**11), None, None)}}}'
    with editing([task["id"]]) as edit:
        lifecycle.end(edit, row := edit.tasks[task["id"]], Ended(TaskState.FAILED, "It failed.", quoted))
    assert quoted in bodies_of(crew, task)
    assert row.size < 10_000


async def test_a_large_file_can_be_an_answer(crew, http):
    task = await crew.client().send("ask")
    for _ in range(2):
        done = await crew.client().send([file_part()], taskId=task["id"], messageId="answer")
        for holder in (done["history"][-1], done["artifacts"][0]):
            assert (await http.get(holder["parts"][0]["url"])).content == LARGE


async def test_a_task_that_is_run_again_has_the_file_too(crew):
    task = await crew.client("clerk").send([file_part()], **skill("weigh"))
    with crew.scope():
        row = Task.objects.get(pk=task["id"])
    again = await asyncio.to_thread(run_again, crew.owner, row)
    await eventually(lambda: DIGEST in str(bodies_of(crew, {"id": again.pk})))


async def test_a_replay_keeps_an_equal_file_and_the_versions_of_what_changed(crew):
    client = crew.client("clerk")
    paused = await client.send("go", **skill("report"))
    before = stored_files(crew, paused["id"])  # the sweeper may yet remove what an earlier test abandoned
    done = await client.send("yes", taskId=paused["id"])
    assert before
    assert stored_files(crew, paused["id"]) == before
    with crew.scope():
        row = Task.objects.get(pk=done["id"])
    report, draft = (artifact_versions(crew.owner, row, each["artifactId"]) for each in done["artifacts"])
    assert len(report) == 1
    assert [version.text for version in draft] == [artifact_text(paused), artifact_text(done)]


async def test_a_url_is_read_once_for_the_whole_task(crew):
    async def handle(request):
        return web.Response(body=LARGE)

    client = crew.client("clerk")
    async with serving(handle) as url:
        task = await client.send([{"url": url, "filename": "a.png"}, {"data": True}], **skill("weigh"))
    assert artifact_text(await client.send("yes", taskId=task["id"])) == f"a.png image/png {DIGEST}"


async def test_a_url_that_cannot_be_read_rejects_the_task_with_the_reason(crew):
    async def handle(request):
        if request.path == "/moved":
            return web.Response(status=302, headers={"Location": "/huge"})
        return web.Response(body=bytes(33 * 2**20))

    async with serving(handle) as url:
        reasons = {f"{url}/moved": "Redirects", f"{url}/huge": "bytes allowed", "ftp://127.0.0.1/a": "http://"}
        for address, reason in reasons.items():
            status = (await crew.client("clerk").send([{"url": address}], **skill("weigh")))["status"]
            assert status["state"] == "TASK_STATE_REJECTED" and reason in status["message"]["parts"][0]["text"]


async def test_references_give_only_the_callers_own_tasks(crew):
    mine, theirs = crew.client("clerk"), crew.client("clerk", crew.add_caller("nosy")[1])
    earlier = await mine.send("go", **skill("report"))
    ids = {"referenceTaskIds": [earlier["id"], str(uuid.uuid4()), "nonsense"], **skill("recall")}
    found = [(await client.send("go", **ids))["artifacts"][0]["parts"][0]["data"] for client in (mine, theirs)]
    assert found == [[artifact_text(earlier), DIGEST], []]


def test_file_parameters_are_filled_in_order_and_asked_for():
    agent = Agent("merge")

    @agent.skill
    async def merge(ctx: Context, cover_page: File, rest: list[File], glue: str = "+") -> File:
        return File(content=glue.encode().join(file.content for file in (cover_page, *rest)), name="all.txt")

    first, second = File(content=b"a"), File(url="https://example.com/b")
    merged = start(agent, [first, second], urls={second.url: b"b"}).result
    assert merged == File(content=b"a+b", name="all.txt", media_type="text/plain")
    assert start(agent, [Part(text="-"), first, first]).result.content == b"a-a"
    task = start(agent, "-")
    assert task.question == "Send the cover page as a file."
    assert task.answer(first).result.content == b"a"
