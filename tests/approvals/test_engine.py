"""What a skill makes of a decision."""

from datetime import date

from agenthall import Agent, Context
from agenthall.testing import start


def test_an_edit_holds_even_if_a_deploy_has_since_locked_the_field():
    agent, editable = Agent("payer", description="Pays."), ["amount"]

    @agent.skill(tags=["test"])
    async def pay(ctx: Context) -> str:
        """Pays."""
        decision = await ctx.approve("Pay", details={"amount": 900, "due": date(2030, 1, 1)}, editable=editable)
        return repr(decision.details)

    task = start(agent, "go")
    editable.clear()
    assert task.approve(edits={"amount": 90}).result == repr({"amount": 90, "due": date(2030, 1, 1)})
