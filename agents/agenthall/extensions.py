"""Protocol extensions that an agent declares on its card."""

import re
from dataclasses import asdict, dataclass
from typing import Any


@dataclass(frozen=True, slots=True)
class Extension:
    uri: str
    description: str = ""
    required: bool = False  # a message from a caller who does not ask for it is refused
    params: dict[str, Any] | None = None

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[!-+\--~]+", self.uri):  # it travels in a comma-separated header
            raise ValueError(f"An extension's URI is ASCII with no spaces or commas, unlike {self.uri!r}.")

    def card_entry(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value}
