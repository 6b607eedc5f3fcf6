"""A capability that is declared is there, and one that is not gets the specified error. No task is needed."""

from uuid import uuid4

from hall_agents.conformance.dialects import GET_CARD, GET_PUSH, STREAM, SUBSCRIBE, Json
from hall_agents.conformance.lines import BROKEN, NO_PUSH, TIMED_OUT, UNSUPPORTED, Answer, Envelope
from hall_agents.conformance.samples import Sample
from hall_agents.conformance.subject import Subject, unknown_task


async def check_streaming_switch(subject: Subject, sample: Sample | None) -> None:
    if not subject.card.capabilities.streaming:
        answer = await (subject.send(STREAM, sample) if sample else subject.call(SUBSCRIBE, unknown_task()))
        _expect_off(subject, "streaming.off", "no streaming", answer, UNSUPPORTED)
        await subject.clean_up(answer)
    elif not sample:
        _expect_on(subject, "streaming.on", "streaming", await subject.call(SUBSCRIBE, unknown_task()))


async def check_push_switch(subject: Subject) -> None:
    answer = await subject.call(GET_PUSH, {"taskId": str(uuid4()), "id": str(uuid4())})
    if subject.card.capabilities.push_notifications:
        _expect_on(subject, "push.on", "push notifications", answer)
    else:
        _expect_off(subject, "push.off", "no push notifications", answer, NO_PUSH)


async def check_extended_card(subject: Subject, *, admitted: bool) -> Json | None:
    """Returns the extended card, if the agent gives the verifier one."""
    notes, declared = subject.notes, "an extended card"
    if not subject.card.capabilities.extended_agent_card:
        if admitted:
            _expect_off(subject, "extended-card.off", "no extended card", await subject.call(GET_CARD, {}), UNSUPPORTED)
        return None
    stranger = await subject.call(GET_CARD, {}, Envelope())
    if stranger.error in (BROKEN, TIMED_OUT):
        notes.untested("extended-card.authentication", declared, stranger)
    else:
        observed = f"a request with no credential got {stranger}"
        notes.judge("extended-card.authentication", stranger.error is not None, declared, observed)
    if not (admitted and subject.keyring.best()):
        notes.untested("extended-card.on", declared, "the verifier has no accepted credential")
        return None
    answer = await subject.call(GET_CARD, {})
    served = notes.judge("extended-card.on", answer.error is None, declared, answer)
    # 0.3's form of a card has lost fields that the signature covers.
    return answer.document if served and not subject.line.legacy else None


def _expect_on(subject: Subject, check: str, declared: str, answer: Answer) -> None:
    observed = f"a request about a task that does not exist got {answer}"
    if answer.served or answer.error in (UNSUPPORTED, NO_PUSH):
        subject.notes.judge(check, answer.served, declared, observed)
    else:
        subject.notes.untested(check, declared, observed)


def _expect_off(subject: Subject, check: str, declared: str, answer: Answer, error: str) -> None:
    if subject.line.legacy and answer.error not in (None, error):
        subject.notes.untested(check, declared, f"{answer}; 0.3 does not say which error is right")
    else:
        subject.notes.judge(check, answer.error == error, declared, f"{answer}, where {error} is specified")
