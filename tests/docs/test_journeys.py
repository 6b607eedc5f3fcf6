"""The README and the tutorial, followed in a shell and a browser, with a tenant of the test's own."""

import asyncio
import json
import os
import re
import sys
from asyncio.subprocess import PIPE
from pathlib import Path

import pytest

from tests.docs.pages import blocks
from tests.harness.browsing import sign_in
from tests.harness.installation import clean_environment


@pytest.fixture
def reader(hall, team, tmp_path):
    return Reader(hall, team, tmp_path)


class Reader:
    def __init__(self, hall, team, folder):
        self.hall, self.team, self.folder = hall, team, folder
        (folder / ".agenthall").mkdir()
        (folder / ".agenthall/credentials.json").write_text(json.dumps({"api_keys": {f"{team.slug}/app": team.key}}))

    def adapted(self, example):
        example = example.replace("http://127.0.0.1:8000", self.hall.url)
        return re.sub(r"\b(acme|default)/", f"{self.team.slug}/", example)

    async def start(self, script):
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        environment = clean_environment() | {"PATH": path, "PYTHONUNBUFFERED": "1", "no_proxy": "127.0.0.1"}
        command = ["bash", "-eo", "pipefail", "-c", self.adapted(script)]
        return await asyncio.create_subprocess_exec(*command, cwd=self.folder, env=environment, stdin=PIPE, stdout=PIPE)

    async def run(self, script):
        return await finished(await self.start(script))

    async def approve(self, page, user, address):
        await sign_in(page, self.hall.url, user.username, self.team.password)
        await page.goto(address)
        await page.get_by_role("button", name="Approve").click()
        await page.get_by_text(f"approved by {user.username}").wait_for()


async def next_line(shell):
    return (await shell.stdout.readline()).decode().strip()


async def finished(shell):
    output, _ = await shell.communicate(b"")
    assert shell.returncode == 0, output
    return output.decode()


async def test_the_readme_gets_a_claim_paid(reader, team, hall, page):
    team.publish("expenses")
    _, claim, receipt = blocks("README.md", "sh")
    # A person takes a moment to return to the terminal. Here the stream's end stands for that.
    shell = await reader.start(f"{claim}read -r _\na2a tasks/$TASK:subscribe -X POST >/dev/null\n{receipt}")
    assert await next_line(shell) == "Which cost center?"
    assert "Pay 900.00 to Conference hotel" in await next_line(shell)
    await reader.approve(page, team.add_member("approver", ["finance"]), f"{hall.url}/inbox/")
    shell.stdin.write(b"\n")
    state, _, data = (await finished(shell)).partition("\n")
    assert state == '"TASK_STATE_COMPLETED"'
    assert (json.loads(data)["amount"], json.loads(data)["cost_center"]) == (900, "Research")


async def test_the_tutorial_gets_time_off_booked(reader, team, page):
    team.publish("time-off")
    *_, card, call = blocks("docs/tutorial.md", "sh")
    assert [skill["id"] for skill in json.loads(await reader.run(card))] == ["book"]
    (reader.folder / "call.py").write_text(reader.adapted(blocks("docs/tutorial.md", "python")[-1]))
    shell = await reader.start(call)
    assert await next_line(shell) == "Who covers for you?"
    shell.stdin.write(b"The support team\n")
    await reader.approve(page, team.owner, (await next_line(shell)).split()[-1])
    output = await finished(shell)
    assert "TASK_STATE_COMPLETED" in output and "'cover': 'The support team'" in output


async def test_the_first_call_in_calling(reader, team):
    team.publish("probe")
    task = json.loads(await reader.run(blocks("docs/calling.md", "sh")[0]))["task"]
    assert task["artifacts"][0]["parts"] == [{"text": "hello"}]
