"""Puts the verifier's credentials where a card says they go, and where it says they do not."""

import secrets
from dataclasses import dataclass
from functools import reduce
from operator import or_

from a2a.types import AgentCard, SecurityScheme

from hall_agents.conformance.lines import Envelope


@dataclass(frozen=True)
class Slot:
    """A place for a credential in a request."""

    location: str
    name: str
    prefix: str = ""

    def __str__(self) -> str:
        return f"the {self.location} {self.name}"

    def holding(self, secret: str) -> Envelope:
        if self.location == "query":
            return Envelope(query={self.name: secret})
        if self.location == "cookie":
            return Envelope({"Cookie": f"{self.name}={secret}"})
        return Envelope({self.name: self.prefix + secret})


_BEARER = Slot("header", "authorization", "Bearer ")
_COMMON_SLOTS = [_BEARER, Slot("header", "x-api-key"), Slot("query", "api_key"), Slot("query", "access_token")]


def _slot_of(scheme: SecurityScheme) -> Slot | None:
    match scheme.WhichOneof("scheme"):
        case "api_key_security_scheme":
            key = scheme.api_key_security_scheme
            return Slot(key.location, key.name.lower() if key.location == "header" else key.name)
        case "http_auth_security_scheme":
            return Slot("header", "authorization", scheme.http_auth_security_scheme.scheme.capitalize() + " ")
        case "oauth2_security_scheme" | "open_id_connect_security_scheme":
            return _BEARER
    return None


class Keyring:
    def __init__(self, card: AgentCard, api_key: str | None, token: str | None) -> None:
        self.slots = {name: _slot_of(scheme) for name, scheme in sorted(card.security_schemes.items())}
        self.alternatives = [set(requirement.schemes) for requirement in card.security_requirements]
        self.required = bool(self.alternatives) and all(self.alternatives)
        self._secrets = {
            name: secret for name, slot in self.slots.items() if slot and (secret := token if slot.prefix else api_key)
        }

    def lookalikes(self) -> list[list[str]]:
        """Groups the schemes that look the same in a request, such as the flows of one OAuth2 server."""
        groups: dict[object, list[str]] = {}
        for name, slot in self.slots.items():
            is_alone = all(schemes == {name} for schemes in self.alternatives if name in schemes)
            groups.setdefault(slot if slot and is_alone else name, []).append(name)
        return list(groups.values())

    def best(self) -> Envelope | None:
        """Credentials that satisfy the card, if the verifier has any."""
        return next(filter(None, map(self.good, self.slots)), None)

    def good(self, scheme: str) -> Envelope | None:
        others = self._companions(scheme)
        return others | self._place(scheme) if others and scheme in self._secrets else None

    def bad(self, scheme: str) -> Envelope | None:
        slot, others = self.slots[scheme], self._companions(scheme)
        return others | slot.holding(secrets.token_hex(16)) if slot and others else None

    def misplaced(self, scheme: str) -> dict[Slot, Envelope]:
        slot, others = self.slots[scheme], self._companions(scheme)
        if not (slot and others and scheme in self._secrets):
            return {}
        wrong = [*_COMMON_SLOTS, *([] if slot.prefix else [Slot("query", slot.name)])]
        declared = {(slot.location, slot.name) for slot in self.slots.values() if slot}
        return {
            place: others | place.holding(self._secrets[scheme])
            for place in wrong
            if (place.location, place.name) not in declared
        }

    def _place(self, scheme: str) -> Envelope:
        slot = self.slots[scheme]
        return slot.holding(self._secrets[scheme]) if slot else Envelope()

    def _companions(self, scheme: str) -> Envelope | None:
        """The credentials that the card wants together with this one, or None if the verifier lacks some."""
        for schemes in [schemes for schemes in self.alternatives if scheme in schemes] or [{scheme}]:
            if schemes - {scheme} <= self._secrets.keys():
                return reduce(or_, map(self._place, schemes - {scheme}), Envelope())
        return None
