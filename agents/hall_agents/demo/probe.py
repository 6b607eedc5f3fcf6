"""A diagnostic agent for operators and benchmarks."""

import asyncio
import re

from agenthall import Agent, Context, Message, Part, Rejected

MAX_CHUNKS = 1_000_000

agent = Agent("probe", description="Echoes, streams, waits, asks or fails on request, to test a client or a server.")


@agent.skill(
    tags=["diagnostics", "echo"],
    examples=["hello", "chunks 5 200", "sleep 3", "ask", "approve", "fail"],
    input_modes=["text/plain", "application/json", "application/octet-stream", "application/pdf", "image/png"],
    output_modes=["text/plain", "application/json", "application/octet-stream", "application/pdf", "image/png"],
    safe_sample="chunks 3",
)
async def probe(ctx: Context) -> list[Part] | None:
    """Echoes the message, unless it is `chunks N [MS]`, `sleep S`, `ask`, `approve` or `fail`."""
    command = ctx.text.strip()
    if match := re.fullmatch(r"chunks (\d{1,9})(?: (\d{1,9}))?", command):
        await stream_numbers(ctx, int(match[1]), int(match[2] or 0) / 1000)
        return None
    if match := re.fullmatch(r"sleep (\d{1,9}(?:\.\d+)?)", command):
        await asyncio.sleep(float(match[1]))
    elif command == "ask":
        return (await ctx.ask("What should I echo?", Message)).parts
    elif command == "approve":
        await ctx.approve("Probe approval")
    elif command == "fail":
        raise RuntimeError("The probe was asked to fail.")
    return ctx.message.parts


async def stream_numbers(ctx: Context, count: int, pause: float) -> None:
    if count > MAX_CHUNKS:
        raise Rejected(f"The probe streams at most {MAX_CHUNKS} chunks.")
    async with ctx.stream() as output:
        for number in range(count):
            if number and pause:
                await asyncio.sleep(pause)
            await output.write(f"{number} ")
