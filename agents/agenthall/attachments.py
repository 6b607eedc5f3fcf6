"""Fills a skill's `File` parameters from the caller's message."""

from typing import Any

from agenthall.context import Context
from agenthall.errors import Rejected
from agenthall.files import File
from agenthall.wire import Message

FILE_TYPES = (File, File | None, list[File])


async def attached(ctx: Context, parameters: dict[str, Any], *, text_counts: bool) -> dict[str, Any]:
    """Files go to the parameters in order, and a list takes the rest. If there are too few, the caller is asked."""
    files = await _files_in(ctx, ctx.message, text_counts)
    required = [name for name, annotation in parameters.items() if annotation is File]
    while len(files) < len(required):
        answer = await ctx.ask(f"Send the {required[len(files)].replace('_', ' ')} as a file.", Message)
        files += await _files_in(ctx, answer, text_counts)
    values: dict[str, Any] = {name: files.pop(0) for name in required}
    for name, annotation in parameters.items():
        if annotation == list[File]:
            values[name], files = files, []
        elif name not in values:
            values[name] = files.pop(0) if files else None
    if files:
        raise Rejected(f"This takes at most {len(parameters)} of the files that were sent, so send them separately.")
    return values


async def _files_in(ctx: Context, message: Message, text_counts: bool) -> list[File]:
    files = await ctx.files(message)
    if not files and text_counts and message.text.strip():
        return [File(content=message.text.encode(), media_type="text/plain; charset=utf-8")]
    return files
