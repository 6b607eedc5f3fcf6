"""Checks that start a task, which they do only with a safe sample."""

from fnmatch import fnmatchcase

from a2a.types import Part, Task, TaskState

from agenthall.parts import bare_type
from hall_agents.conformance import events
from hall_agents.conformance.dialects import SEND
from hall_agents.conformance.lines import NEEDS_EXTENSION, TIMED_OUT, Answer
from hall_agents.conformance.samples import Sample
from hall_agents.conformance.subject import NO_SAMPLE, Subject


async def check_sample(subject: Subject, sample: Sample) -> Task | None:
    """Returns the task that the sample left, once it will change no more."""
    answer = await subject.send(SEND, sample)
    await subject.clean_up(answer)
    if answer.error:
        subject.notes.judge("skill.sample", False, str(sample), answer)
        return None
    [event, *_] = answer.events
    state = events.state_of(event)
    works = event.HasField("message") or state in {TaskState.TASK_STATE_COMPLETED, *events.PAUSED}
    said = " ".join(part.text for part in event.task.status.message.parts)
    observed = "a Message" if event.HasField("message") else f"a blocking send returned {_name(state)} {said}".strip()
    if subject.notes.judge("skill.sample", works, str(sample), observed):
        _check_output_modes(subject, sample, events.output_of(event))
    return event.task if state in events.SETTLED else None


def _name(state: int) -> str:
    return TaskState.Name(state) if state in TaskState.values() else f"state {state}"


def _check_output_modes(subject: Subject, sample: Sample, output: list[Part]) -> None:
    card = subject.card
    skills = [skill for skill in card.skills if skill.id == sample.skill] or card.skills
    modes = sorted({mode for skill in skills for mode in skill.output_modes or card.default_output_modes})
    faults = [
        f"{sample} returned {part.media_type or part.WhichOneof('content')}"
        for part in output
        if not any(_fits(part, bare_type(mode)) for mode in modes)
    ]
    if output and modes:
        subject.notes.faults("skill.output-modes", f"the output modes {', '.join(modes)}", faults)


def _fits(part: Part, mode: str) -> bool:
    if "/" not in mode or mode == "*/*":  # a malformed mode is the lint's finding
        return True
    if part.media_type:
        return fnmatchcase(bare_type(part.media_type), mode)
    if part.HasField("text"):
        return mode.startswith("text/") or mode.endswith(("json", "xml", "yaml"))
    return mode.endswith(("json", "/*")) if part.HasField("data") else True


async def check_required_extensions(subject: Subject, sample: Sample | None) -> None:
    if not subject.required_extensions or subject.line.legacy:
        return
    declared = f"the required extensions {', '.join(subject.required_extensions)}"
    if sample is None:
        subject.notes.untested("extension.required", declared, NO_SAMPLE)
        return
    answer = await subject.line.call(SEND, {"message": sample.to_message()}, subject.credentials)
    await subject.clean_up(answer)
    observed = f"a message without them got {answer}"
    subject.notes.judge("extension.required", answer.error == NEEDS_EXTENSION, declared, observed)


def judge_stream(subject: Subject, answer: Answer) -> None:
    notes = subject.notes
    observed = f"{len(answer.events)} events" if answer.events else answer
    if not notes.judge("streaming.on", bool(answer.events), "streaming", observed):
        return
    if answer.content_type is not None:
        is_right = answer.content_type == "text/event-stream"
        notes.judge("streaming.content-type", is_right, "streaming", f"Content-Type: {answer.content_type}")
    if answer.error == TIMED_OUT and events.last_state(answer.events) in events.ENDED:
        faults = ["the stream stayed open after the terminal state"]
    elif answer.error:
        faults = [f"the stream broke off with {answer}"]
    else:
        faults = list(events.order_faults(answer.events))
    notes.faults("streaming.order", "streaming", faults)
