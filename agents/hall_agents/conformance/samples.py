"""The card extension by which an author names messages that are safe to send: they have no side effect."""

from dataclasses import dataclass
from typing import Any
from uuid import uuid4

from pydantic import ValidationError

from agenthall.wire import Message

EXTENSION_URI = "urn:agenthall:extension:safe-samples:v1"


@dataclass(frozen=True)
class Sample:
    message: dict[str, Any]  # a Message's `parts` and, if the agent needs it to choose the skill, `metadata`
    skill: str = ""

    def __str__(self) -> str:
        return f"the sample of skill {self.skill}" if self.skill else "the given sample"

    def to_message(self) -> dict[str, Any]:
        content = {key: self.message[key] for key in ("parts", "metadata") if key in self.message}
        return Message.model_validate({**content, "messageId": str(uuid4()), "role": "ROLE_USER"}).to_dict()


def samples_extension(samples: list[Sample]) -> dict[str, Any]:
    return {
        "uri": EXTENSION_URI,
        "description": "Messages that a verifier may send, because they have no side effect.",
        "params": {"samples": [{"skill": sample.skill, "message": sample.message} for sample in samples]},
    }


def declared_samples(card: dict[str, Any]) -> list[Sample]:
    """Raises `ValueError` if the card declares them wrongly."""
    try:
        extensions = (card.get("capabilities") or {}).get("extensions") or []
        samples = [
            Sample(entry["message"], str(entry["skill"]))
            for extension in extensions
            if extension.get("uri") == EXTENSION_URI
            for entry in extension["params"]["samples"]
        ]
        for sample in samples:
            sample.to_message()
    except (AttributeError, KeyError, TypeError, ValidationError) as error:
        raise ValueError('each sample must be {"skill": ID, "message": {"parts": […]}}') from error
    return samples
