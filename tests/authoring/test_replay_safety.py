import itertools
import uuid

import pytest

from agenthall.testing import UnsafeToReplay
from tests.authoring.skills import run

coin = itertools.count()


async def changing_arguments(ctx):
    await ctx.step("pay", str, uuid.uuid4())


async def changing_step_name(ctx):
    await ctx.step(f"pay {uuid.uuid4()}", str)


async def changing_path(ctx):
    if ctx.task_id not in changing_path.__dict__:
        changing_path.__dict__[ctx.task_id] = True
        await ctx.step("pay", str)


async def changing_approval(ctx):
    await ctx.approve("Pay", details={"at": next(coin)})


async def changing_artifact(ctx):
    await ctx.artifact("report", str(uuid.uuid4()))
    await ctx.step("send", str)


@pytest.mark.parametrize(
    ("skill", "fault"),
    [
        (changing_arguments, 'Step "pay" has other arguments'),
        (changing_step_name, "a replay did not reach it again"),
        (changing_path, 'Step "pay" ran, but a replay did not reach it'),
        (changing_approval, '"Pay" was asked differently on replay'),
        (changing_artifact, 'Artifact "report" came out differently'),
    ],
)
def test_the_kit_exposes_code_that_is_unsafe_to_replay(skill, fault):
    with pytest.raises(UnsafeToReplay, match=fault):
        run(skill)


def test_output_and_progress_are_not_doubled_by_replays():
    async def skill(ctx):
        async with ctx.stream() as output:
            for word in ("one ", "two ", "three"):
                await ctx.progress("tick")
                await output.write(word)
                await ctx.step("note", str, word)

    task = run(skill)
    assert (task.result, task.progress, len(task.artifacts)) == ("one two three", ["tick"] * 3, 1)


def test_a_retried_step_replaces_what_its_first_try_streamed():
    tries = []

    async def skill(ctx):
        async def answer():
            tries.append(1)
            async with ctx.stream() as output:
                for word in ("The ", "first ", "try ") if len(tries) == 1 else ("The ", "second"):
                    await output.write(word)
                if len(tries) == 1:
                    raise ConnectionError

        await ctx.step("model", answer, retries=1)

    assert run(skill).result == "The second"


def test_a_stream_opened_outside_a_step_refuses_writes_from_inside_it():
    async def skill(ctx):
        async with ctx.stream() as output:
            await ctx.step("model", output.write, "lost on replay")

    assert "open the stream inside the step" in run(skill).traceback
