import hashlib

from agenthall import Agent, Context

agent = Agent("vault", description="Has a skill that needs a scope, and uses a secret.")


@agent.skill(tags=["test"], scopes=["vault:open"], examples=["hello"])
async def open_vault(ctx: Context) -> str:
    """Answers a greeting, or shows that it could read a secret."""
    if not ctx.text.startswith("use "):
        return "open"
    secret = await ctx.secret(ctx.text.split()[1])
    if ctx.text.endswith("and fail"):
        raise RuntimeError(f"The bank refused {secret}")
    return hashlib.sha256(secret.encode()).hexdigest()
