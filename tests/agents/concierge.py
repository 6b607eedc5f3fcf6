"""Agents that use the protocol's rarer features."""

import asyncio

from pydantic import BaseModel

from agenthall import Agent, Context, Extension, Reply

LOCALE, RECEIPTS = "https://example.com/ext/locale/v1", "https://example.com/ext/receipts/v1"

concierge = Agent("concierge", extensions=[Extension(LOCALE, "Answers in the caller's language.")])
strict = Agent("strict", extensions=[Extension(RECEIPTS, required=True)])
chat = Agent("chat")


class Order(BaseModel, strict=True):
    count: int


@concierge.skill(private=True, tags=["vault"], input_modes=["text/plain", "text/csv"])
async def open_vault(ctx: Context) -> str:
    """Opens the vault."""
    return "opened"


@concierge.skill
async def order(ctx: Context, order: Order) -> str:
    """Takes an order."""
    return repr(order.count)


@concierge.skill
async def survey(ctx: Context) -> str:
    """Asks typed questions."""
    return repr((await ctx.ask("How many?", int), await ctx.ask("Sure?", bool), await ctx.ask("What?", Order)))


@strict.skill
@concierge.skill
async def extensions(ctx: Context) -> str:
    """Names the active extensions."""
    return repr(sorted(ctx.extensions))


@chat.skill(safe_sample="hello")
async def talk(ctx: Context) -> Reply:
    """Repeats the conversation so far."""
    if ctx.text == "slowly":
        await asyncio.sleep(3)
    elif ctx.text == "ask":
        await ctx.ask("What about?")
    return Reply(" / ".join([*(message.text for message in await ctx.history()), ctx.text]), {"mood": "fine"})
