"""The playground, in a browser."""

import re

from playwright.async_api import expect

from hall_tasks.store.models import Task
from tests.web.people import visitor, window


async def test_streaming_questions_and_files(furnished, browser):
    viewer = furnished.add_member("viewer")
    async with window(browser, viewer) as page:
        await page.goto(f"/t/{furnished.slug}/playground/?agent=probe")
        chat, message = page.get_by_role("log"), page.get_by_label("Message")
        await page.get_by_role("button", name="chunks 5 200").click()
        await message.press("Control+Enter")
        await expect(chat).to_contain_text("0 1 2 3 4")

        await message.fill("ask")
        await page.get_by_role("button", name="Send").click()
        await expect(chat).to_contain_text("What should I echo?")
        await message.fill("안녕")
        picture = {"name": "사진.png", "mimeType": "image/png", "buffer": b"\x89PNG\r\n\0"}
        await page.get_by_label("Attach files").set_input_files(picture)
        await page.get_by_role("button", name="Answer").click()
        async with page.expect_download() as download:
            await chat.locator(".bubble:not(.mine) a[download]").click()
        assert (await (await download.value).path()).read_bytes() == picture["buffer"]

        await message.fill("sleep 600")
        await page.get_by_role("button", name="Send").click()
        await page.get_by_role("button", name="Cancel task").click()
        await expect(chat).to_contain_text("Canceled")
    with furnished.scope():
        tasks = Task.objects.filter(requester=viewer, caller__user=viewer)
        assert len(tasks) == 3
        assert len({task.conversation for task in tasks}) == 1


async def test_forms_for_a_typed_skill_and_a_typed_question(furnished, browser):
    async with window(browser, furnished.owner) as page:
        await page.goto(f"/t/{furnished.slug}/playground/?agent=scribe")
        await page.get_by_label("Skill").select_option("revise")
        await page.get_by_label("Input").fill("1")
        await page.get_by_role("button", name="Send").click()
        await page.get_by_label("Answer").fill("3")
        await page.get_by_role("button", name="Answer").click()
        await expect(page.get_by_role("log")).to_contain_text("in 3 copies")


async def test_refusals_are_shown_and_nothing_is_sent(furnished):
    person = furnished.add_member("viewer")
    async with visitor(person, f"/t/{furnished.slug}") as client:
        url = "/playground/?agent=probe"
        assert "Write a message" in (await client.post(url, data={"text": " "})).text
        refused = await client.post(url, data={"text": "kept"}, files={"files": ("a.zip", b"x", "application/zip")})
        assert "but not application/zip" in refused.text
        assert re.search(r"kept</textarea>", refused.text)
        assert "moved on" in (await client.post(url, data={"text": "late", "question": "an earlier one"})).text
        assert (await client.get(f"/playground/?task={furnished.tasks['asking']}")).status_code == 404
    with furnished.scope():
        assert not Task.objects.filter(requester=person).exists()
