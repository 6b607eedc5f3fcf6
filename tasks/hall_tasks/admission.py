"""Checks a message against the agent's card, and makes it ready to store."""

from typing import Any

from agenthall.parts import matches_mode, media_type_of
from agenthall.wire import Message, Role, SendMessageRequest
from hall_agents.catalog.cards import visible_skills
from hall_platform.refusals import Forbidden, Unavailable
from hall_tasks.accepting import Submission
from hall_tasks.calls import Call, checked_id
from hall_tasks.errors import ContentTypeNotSupported, ExtensionSupportRequired, InvalidParams
from hall_tasks.usage.room import shed_if_backed_up

# Any question can be answered in these, whatever the skill takes as its input.
_ANSWER_MODES = ["text/plain", "application/json"]


async def admit(call: Call, request: SendMessageRequest) -> Submission:
    message = request.message
    if message.role != Role.USER:
        raise InvalidParams({"message.role": "A caller's message has the role ROLE_USER"})
    if not (message.task_id or call.served.trial):
        if call.served.agent.halted:
            raise Unavailable("This agent takes no new tasks until its owner has repaired it.", retry_after=60)
        await shed_if_backed_up(call.served.agent)
    manifest = call.served.version.manifest
    extensions = _check_extensions(call)
    visible = visible_skills(manifest, extended=not call.principal.anonymous)
    if message.task_id:
        checked_id(message.task_id)
        _check_input(message, [mode for skill in visible for mode in skill["inputModes"]] + _ANSWER_MODES)
        return Submission(call.served, call.principal, message.to_dict())

    skills = _candidate_skills(visible, request)
    _check_input(message, [mode for skill in skills for mode in skill["inputModes"]])
    kept: dict[str, Any] = {"metadata": request.metadata} if request.metadata else {}
    if extensions:
        kept["extensions"] = extensions
    if len(visible) < len(manifest["skills"]):
        kept["hiddenSkills"] = sorted(manifest["skills"].keys() - {skill["id"] for skill in visible})
    if accepted := request.configuration and request.configuration.accepted_output_modes:
        _check_output(accepted, [mode for skill in skills for mode in skill["outputModes"]])
        kept["acceptedOutputModes"] = accepted
    needs = [set(manifest["skills"][skill["id"]]["scopes"]) for skill in skills]
    if not any(needed <= call.principal.scopes for needed in needs):
        raise Forbidden(f"This needs the scope {', '.join(sorted(needs[0] - call.principal.scopes))}.")
    # For the check once the skill is chosen, and for any agent that the task delegates to.
    if any(needs) or len(call.principal.scopes) > 1:
        kept["scopes"] = sorted(call.principal.scopes)
    if call.principal.via != "api_key":
        kept["via"] = call.principal.via
    return Submission(call.served, call.principal, message.to_dict(), skills[0]["id"] if len(skills) == 1 else "", kept)


def _check_extensions(call: Call) -> list[str]:
    active = call.extensions
    for extension in call.served.version.manifest.get("extensions", ()):
        if extension.get("required") and extension["uri"] not in active:
            raise ExtensionSupportRequired(f"This agent needs the header `A2A-Extensions: {extension['uri']}`.")
    return active


def _candidate_skills(skills: list[dict[str, Any]], request: SendMessageRequest) -> list[dict[str, Any]]:
    skill_id = (request.message.metadata or {}).get("skillId") or (request.metadata or {}).get("skillId")
    if skill_id is None:
        return skills
    if chosen := [skill for skill in skills if skill["id"] == skill_id]:
        return chosen
    raise InvalidParams({"metadata.skillId": f"The agent's skills are {', '.join(skill['id'] for skill in skills)}"})


def _check_input(message: Message, modes: list[str]) -> None:
    for media_type in {media_type_of(part) for part in message.parts}:
        if media_type not in modes and not any(matches_mode(media_type, mode) for mode in modes):
            raise ContentTypeNotSupported(f"This takes {_listed(modes)}, but not {media_type[:100]}.")


def _check_output(accepted: list[str], modes: list[str]) -> None:
    if not any(matches_mode(wanted, mode) for wanted in accepted for mode in modes):
        raise ContentTypeNotSupported(f"This returns {_listed(modes)}, and acceptedOutputModes has none of them.")


def _listed(modes: list[str]) -> str:
    return ", ".join(dict.fromkeys(modes))
