"""Makes a definition into an agent that the runtime can run and the gate can check."""

from importlib.util import find_spec
from typing import Any

from agenthall import Agent, Context, Failed
from agenthall.extras import advice_on, load
from agenthall.skills import JSON, TEXT
from hall_agents.model_agents.definition import Definition

KIND = "model"
SKILL = "answer"

_SDKS = {"openai": "openai", "anthropic": "anthropic", "google": "google.genai"}


class ModelAgent(Agent):
    def __init__(self, name: str, definition: Definition) -> None:
        super().__init__(name or "assistant", title=definition.title, description=definition.description)
        self._definition = definition

        @self.skill(
            id=SKILL,
            name=self.title,
            description=definition.description,
            tags=definition.tags or ["assistant"],
            examples=definition.examples,
            output_modes=[JSON if definition.output_schema else TEXT],
            safe_sample=definition.safe_sample or None,
        )
        async def answer(ctx: Context) -> Any:
            return await (await load("hall_agents.model_agents.conversation")).converse(ctx, definition)

    def manifest(self) -> dict[str, Any]:
        manifest = super().manifest()
        manifest["skills"][SKILL]["outputSchema"] = self._definition.output_schema
        return manifest


def build_model_agent(source: str, settings: dict[str, Any]) -> Agent:
    """The source is the agent's name."""
    definition = Definition.model_validate(settings)
    if not all(map(find_spec, ["pydantic_ai", _SDKS[definition.model.provider]])):
        raise Failed(advice_on("models"))
    return ModelAgent(source, definition)
