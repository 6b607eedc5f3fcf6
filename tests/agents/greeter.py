"""An agent whose settings, or a secret, decide whether it passes the gate."""

from pydantic import BaseModel

from agenthall import Agent, Context, Failed


class Settings(BaseModel):
    greeting: str = "Hello"
    broken: bool = False
    needs_secret: bool = False


agent = Agent("greeter", title="Büro", description="Greets visitors.", settings=Settings)


@agent.skill(tags=["manners"], safe_sample="Ada")
async def greet(ctx: Context, name: str) -> str:
    """Greets someone by name."""
    if ctx.settings.broken:
        raise Failed("The greeter is out of order.")
    if ctx.settings.needs_secret:
        await ctx.secret("DOOR_CODE")
    return f"{ctx.settings.greeting}, {name}"


@agent.skill(private=True, scopes=["gossip"], safe_sample=1)
async def whisper(ctx: Context, floor: int) -> str:
    """Tells insiders the rumours."""
    return "Psst"


@agent.skill
async def tip(ctx: Context, amount: float) -> str:
    """Has a side effect, and so no sample."""
    return f"{ctx.settings.greeting}, and thanks"
