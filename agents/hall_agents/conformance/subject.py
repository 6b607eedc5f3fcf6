"""One interface under test, with all that its checks need."""

from dataclasses import dataclass
from uuid import uuid4

from a2a.types import AgentCard

from hall_agents.conformance.credentials import Keyring
from hall_agents.conformance.dialects import CANCEL, GET, Json
from hall_agents.conformance.events import ENDED, last_state, task_id_of
from hall_agents.conformance.lines import Answer, Envelope, Line
from hall_agents.conformance.report import Notes
from hall_agents.conformance.samples import Sample

NO_SAMPLE = "no message is known to be safe; the card declares no sample and none was given"


def unknown_task() -> Json:
    """Asking after a task that does not exist goes through the whole server and changes nothing."""
    return {"id": str(uuid4())}


@dataclass
class Subject:
    card: AgentCard
    line: Line
    keyring: Keyring
    notes: Notes

    @property
    def required_extensions(self) -> list[str]:
        return [extension.uri for extension in self.card.capabilities.extensions if extension.required]

    @property
    def credentials(self) -> Envelope:
        return self.keyring.best() or Envelope()

    async def call(
        self, operation: str, params: Json, envelope: Envelope | None = None, *, tenant: str | None = None
    ) -> Answer:
        """Calls as a good client would, unless `envelope` takes the place of the credentials."""
        name = "X-A2A-Extensions" if self.line.legacy else "A2A-Extensions"
        extensions = Envelope({name: ",".join(self.required_extensions)} if self.required_extensions else {})
        return await self.line.call(operation, params, extensions | (envelope or self.credentials), tenant=tenant)

    async def knock(self, envelope: Envelope | None = None, *, tenant: str | None = None) -> Answer:
        return await self.call(GET, unknown_task(), envelope, tenant=tenant)

    async def send(
        self, operation: str, sample: Sample, envelope: Envelope | None = None, configuration: Json | None = None
    ) -> Answer:
        params = {"message": sample.to_message()} | ({"configuration": configuration} if configuration else {})
        return await self.call(operation, params, envelope)

    async def clean_up(self, answer: Answer) -> None:
        """Leaves no task of ours waiting."""
        if (state := last_state(answer.events)) and state not in ENDED:
            await self.call(CANCEL, {"id": task_id_of(answer.events[0])})
