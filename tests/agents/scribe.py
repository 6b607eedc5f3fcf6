"""An agent with settings, two skills and an artifact that it rewrites."""

from pydantic import BaseModel, Field

from agenthall import Agent, Context


class Settings(BaseModel):
    greeting: str = Field("Hello", max_length=20, description="What comes before the name.")


agent = Agent("scribe", description="Greets people in the team's own words.", settings=Settings)


@agent.skill(tags=["test"], examples=['it\'s "me" $HOME'], safe_sample="world")
async def greet(ctx: Context) -> str:
    """Greets whoever is named."""
    return f"{ctx.settings.greeting}, {ctx.text}"


@agent.skill(tags=["test"])
async def revise(ctx: Context, steps: int) -> None:
    """Writes a draft, takes some steps, asks for a number, and writes another on its second turn."""
    await ctx.artifact("letter", "The final text" if ctx.turn.journal.records else "The first draft")
    for number in range(steps):
        await ctx.progress(f"Before step {number}.")
        await ctx.step(f"count {number}", str, f"private result {number}")
    await ctx.artifact("order", f"Print it in {await ctx.ask('How many copies?', int)} copies")
