"""An agent that handles files, earlier tasks and credentials."""

import hashlib
import random
import uuid

from agenthall import Agent, Context, File

agent = Agent("clerk", description="Handles files, earlier tasks and credentials.")


def digest(content):
    return hashlib.sha256(content).hexdigest()


@agent.skill
async def weigh(ctx: Context, document: File, pause: bool = False) -> str:
    weighed = await ctx.step("weigh", digest, document.content)
    if pause:
        await ctx.ask("Go on?")
    return f"{document.name} {document.media_type} {weighed}"


@agent.skill
async def report(ctx: Context) -> None:
    await ctx.artifact("report", File(content=random.Random(1).randbytes(500_000), name="Büro.pdf"))
    await ctx.artifact("draft", str(uuid.uuid4()))  # differs on replay
    await ctx.ask("Go on?")


@agent.skill
async def recall(ctx: Context) -> list[str]:
    artifacts = [artifact for task in await ctx.references() for artifact in task.artifacts or ()]
    files = [file for artifact in artifacts for file in await ctx.files(artifact)]
    return [artifact.text for artifact in artifacts if artifact.text] + [digest(file.content) for file in files]


def call_api(token):
    raise ConnectionError(f"GET /me?token={token} failed")


@agent.skill
async def sign_in(ctx: Context) -> str:
    token = await ctx.credential("A token for the <calendar>.")
    if await ctx.ask("Go on?") == "fail":
        await ctx.step("call", call_api, token)
    return digest(token.encode())
