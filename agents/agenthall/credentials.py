"""A tenant's secret, as something to put in a request's header."""

from agenthall.context import Context
from agenthall.errors import Failed


async def read_credential(ctx: Context, name: str) -> str:
    # The name stays out of the reasons, in case someone has typed the secret itself in its place.
    try:
        value = (await ctx.secret(name)).strip()
    except LookupError as error:
        raise Failed("A secret that the agent needs has not been set.") from error
    if not (value and value.isascii() and value.isprintable()):
        raise Failed("A secret that the agent needs holds characters that a key cannot.") from ValueError(name)
    return value
