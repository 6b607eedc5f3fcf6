"""Agents that pass a message on. `a b hello` goes to agent a, which gives `hello` to agent b."""

from agenthall import Agent, CallFailed, Context


def relay(name):
    agent = Agent(name, description="Passes a message on.")

    @agent.skill(input_modes=["*/*"], output_modes=["*/*"])
    async def pass_on(ctx: Context):
        target, _, rest = ctx.text.partition(" ")
        files = [part for part in ctx.message.parts if part.text is None]
        try:
            if target.startswith("?"):
                return await ctx.find_agent(target[1:])
            return (await ctx.call(target, files or rest)).parts
        except CallFailed as failure:
            return f"{failure.state}: {failure}"

    return agent


first, second = relay("relay"), relay("second-relay")
