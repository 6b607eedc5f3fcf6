"""The examples of the manual, run."""

import asyncio

from agenthall.testing import start
from hall_console.applying import read_entries
from tests.docs.pages import blocks


def agent_of(code):
    names = {"__name__": "example"}
    exec(code, names)
    return names["agent"]


def test_the_agent_file():
    (example,) = blocks("docs/model-agents.md", "yaml")
    assert [entry.heading.name for entry in read_entries(example.encode())] == ["returns"]


async def test_the_skill_that_uses_tools(shop):
    agent = agent_of(blocks("docs/mcp.md", "python")[0].replace("https://shop.example.com/mcp", shop.url))
    task = await asyncio.to_thread(lambda: start(agent, "7", secrets={"SHOP_TOKEN": shop.token}).approve())
    assert task.result == "Refunded 42"


def test_the_graph():
    task = start(agent_of(blocks("docs/frameworks.md", "python")[0]), "A room, please")
    assert task.answer("Oslo").result == "Booked a room in Oslo."
