"""The diff marks what would break a client written for the older version."""

from typing import Literal

import pytest
from pydantic import BaseModel, Field, create_model

from agenthall import Agent
from hall_agents.catalog.changes import Change, changes_between


class Tree(BaseModel):
    size: int
    branches: list["Tree"] = []


def manifest(takes=None, returns=None, **options):
    async def work(ctx, value):
        pass

    work.__annotations__ = {"value": create_model("In", **takes or {}), "return": create_model("Out", **returns or {})}
    agent = Agent("a", description="An agent.")
    agent.skill(**options)(work)
    return agent.manifest()


@pytest.mark.parametrize(
    ("old", "new", "breaking"),
    [
        ({}, {"id": "other"}, "The skill work is gone."),
        ({}, {"input_modes": ["text/plain"]}, "work: it no longer takes application/json."),
        ({"input_modes": ["image/*"]}, {"input_modes": ["image/png"]}, "work: it no longer takes image/*."),
        ({}, {"scopes": ["pay"]}, "work: it needs the scope pay."),
        ({}, {"takes": {"n": int}}, "work: input.n is now required."),
        ({"takes": {"n": float}}, {"takes": {"n": int}}, "work: the type of input.n changed."),
        ({"takes": {"n": int | None}}, {"takes": {"n": int}}, "work: the type of input.n changed."),
        ({"takes": {"n": int}}, {"takes": {"n": (int, Field(le=5))}}, "work: the allowed values of input.n changed."),
        ({"returns": {"n": int}}, {}, "work: output.n may now be missing."),
        (
            {"returns": {"n": Literal[1]}},
            {"returns": {"n": Literal[1, 2]}},
            "work: the allowed values of output.n changed.",
        ),
        ({"takes": {"t": Tree}}, {"takes": {"t": list[Tree]}}, "work: the type of input.t changed."),
        ({}, {"description": "Other words."}, None),
        ({"input_modes": ["image/png"]}, {"input_modes": ["image/*"]}, None),
        ({"takes": {"t": Tree}}, {"takes": {"t": Tree, "n": (int, 0)}}, None),
        ({"takes": {"n": int}}, {"takes": {"n": float | None}}, None),
        ({}, {"returns": {"n": int}}, None),
    ],
)
def test_breaking_changes_are_marked(old, new, breaking):
    changes = changes_between(manifest(**old), manifest(**new))
    assert changes
    assert [change for change in changes if change.breaking] == ([Change(breaking, True)] if breaking else [])
    assert changes_between(manifest(**new), manifest(**new)) == []
