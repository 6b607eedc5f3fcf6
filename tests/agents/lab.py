"""Skills that a test steers through files in a folder, whose path is the message."""

import asyncio
import os
import time
from pathlib import Path

from agenthall import Agent, Context, OutcomeUnknown

agent = Agent("lab", description="Does what the runtime's tests need.")


def note(ctx, line):
    with (Path(ctx.text) / "notes").open("a") as notes:
        notes.write(f"{line}\n")
    return line


async def released(ctx, gate="go"):
    note(ctx, f"at {gate} in {os.getpid()}")
    while not (Path(ctx.text) / gate).exists():
        await asyncio.sleep(0.02)


@agent.skill
async def pay_twice(ctx: Context) -> str:
    await ctx.step("first", lambda: note(ctx, "paid first"))
    try:
        await released(ctx)
    except asyncio.CancelledError:
        note(ctx, "stopped")
        raise
    await ctx.step("second", lambda: note(ctx, "paid second"))
    return "done"


@agent.skill
async def pay_when_approved(ctx: Context) -> str:
    payee = (Path(ctx.text) / "payee").read_text()
    await ctx.approve("Pay", details={"payee": payee})
    return await ctx.step("pay", lambda: note(ctx, f"paid {payee}"))


@agent.skill
async def slow_step(ctx: Context) -> str:
    async def pay():
        note(ctx, f"key {ctx.idempotency_key}")
        await released(ctx)

    await ctx.step("pay", pay)
    await ctx.step("after", lambda: note(ctx, f"after in {os.getpid()}"))
    return "done"


@agent.skill
async def slow_step_at_most_once(ctx: Context) -> str:
    try:
        await ctx.step("pay", lambda: released(ctx), at_most_once=True)
    except OutcomeUnknown:
        return "unknown"
    return "done"


async def stream_words(ctx, word):
    async with ctx.stream() as output:
        for number in range(10):
            if number == 6:
                await released(ctx)
            await output.write(f"{word if number > 2 else ''}{number} ")


@agent.skill
async def stream_alike(ctx: Context) -> None:
    await stream_words(ctx, "")


@agent.skill
async def stream_differently(ctx: Context) -> None:
    await stream_words(ctx, f"{os.getpid()}:")


@agent.skill
async def crash(ctx: Context) -> None:
    note(ctx, "crashing")
    os._exit(9)


@agent.skill
async def block(ctx: Context) -> str:
    time.sleep(6)
    return "done"


@agent.skill
async def exit_politely(ctx: Context) -> None:
    raise SystemExit


@agent.skill
async def branches(ctx: Context) -> list:
    async def settle(name):
        await released(ctx, name)
        await ctx.step("check", bool)
        return await ctx.step("pay", lambda: note(ctx, f"paid {name}"))

    return await asyncio.gather(settle("a"), settle("b"), ctx.ask("Note?"))


@agent.skill
async def two_numbers(ctx: Context) -> list:
    return [await ctx.ask("First?", int), await ctx.ask("Second?", int)]


@agent.skill
async def impatient(ctx: Context) -> str:
    return await ctx.ask("Quick?", timeout=0.2)


@agent.skill
async def nap(ctx: Context) -> str:
    await ctx.step("before", lambda: note(ctx, "before"))
    await ctx.sleep(1)
    return "awake"


@agent.skill
async def race(ctx: Context) -> str:
    waits = [asyncio.create_task(ctx.approve("Hurry")), asyncio.create_task(ctx.sleep(0.2))]
    _, (loser,) = await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
    loser.cancel()
    return await ctx.ask("Still there?")


@agent.skill
async def recall(ctx: Context) -> str:
    return " | ".join(f"{message.role.name} {message.text}" for message in await ctx.history()) or "nothing"


@agent.skill
async def hoard(ctx: Context) -> None:
    await ctx.step("fetch", lambda: "x" * 65 * 2**20)
