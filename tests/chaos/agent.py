"""The agent under chaos. Each run of a step leaves a line in a file that outlives the worker."""

import asyncio
import os
import random

from agenthall import Agent, Context

agent = Agent("teller", description="Pays, asks, waits and streams.")

if os.environ.get("CHAOS_WITHOUT_ATTEMPT_CHECK"):  # shows that the audit can fail
    from hall_tasks import lifecycle

    lifecycle.holds_lease = lambda task, attempt: True


async def effect(idempotency_key: str) -> None:
    with open(os.environ["CHAOS_EFFECTS"], "a") as effects:  # noqa: PTH123
        effects.write(f"{idempotency_key}\n")
    await asyncio.sleep(random.random() * 0.3)


@agent.skill
async def work(ctx: Context) -> str | None:
    if ctx.text == "stream":
        async with ctx.stream() as output:
            for number in range(20):
                await output.write(f"{number} ")
                await asyncio.sleep(0.02)
        return None
    await ctx.step("check", effect)
    match ctx.text:
        case "ask":
            await ctx.ask("Go on?")
        case "approve":
            await ctx.approve("Pay")
        case "sleep":
            await ctx.sleep(0.5)
        case "parallel":
            await asyncio.gather(*(ctx.step("part", effect) for _ in range(3)))
    await ctx.step("pay", effect, at_most_once=ctx.text == "once")
    return "paid"
