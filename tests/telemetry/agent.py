import logging

from opentelemetry import trace
from pydantic import BaseModel

from agenthall import Agent, Context

agent = Agent("watched", description="Does what leaves spans and log lines.")


class Order(BaseModel):
    amount: int


def weigh(text: str) -> int:
    logging.getLogger("watched").warning("Weighing")
    with trace.get_tracer("watched").start_as_current_span("scale"):
        return len(text)


def parse(text: str) -> Order:
    return Order.model_validate({"amount": text})


@agent.skill(tags=["test"], safe_sample="hello")
async def work(ctx: Context, text: str) -> str:
    """Weighs the text, and does as its first word says."""
    await ctx.step("weigh", weigh, text)
    if text.startswith("parse"):
        await ctx.step("parse", parse, text)
    elif text.startswith("ask"):
        await ctx.ask("Go on?")
    elif text.startswith("travel"):
        await ctx.call("mileage", "100")
        await ctx.call("expenses", {"payee": text, "amount": 900, "cost_center": "sales"})
    return text
