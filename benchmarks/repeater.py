"""An agent whose tasks have as many steps or turns as the message says."""

from agenthall import Agent, Context

agent = Agent("repeater", description="Repeats steps or questions.")


async def double(number: int) -> int:
    return 2 * number


@agent.skill
async def repeat(ctx: Context) -> str:
    what, count = ctx.text.split()
    if what == "steps":
        return str(sum([await ctx.step("double", double, number) for number in range(int(count))]))
    return "".join([await ctx.ask("Next?") for _ in range(int(count))])
