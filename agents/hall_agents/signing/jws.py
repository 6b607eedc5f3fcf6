"""Signs and verifies cards: a detached JWS over the card's RFC 8785 form. Needs no database."""

import json
from collections.abc import Iterator, Mapping
from copy import deepcopy
from itertools import product
from typing import Any

import jwt
import rfc8785
from a2a.client.card_resolver import parse_agent_card
from cryptography.hazmat.primitives.asymmetric import ec
from google.protobuf.json_format import MessageToDict
from jwt.algorithms import ECAlgorithm
from jwt.utils import base64url_encode, der_to_raw_signature

Card = dict[str, Any]

ALGORITHM = "ES256"
MAX_SIGNATURES = 32
# A shared secret would let whoever can verify also sign.
ASYMMETRIC = ["ES256", "ES384", "ES512", "EdDSA", "RS256", "RS384", "RS512", "PS256", "PS384", "PS512"]


class BadSignature(Exception):
    pass


class _RepeatableES256(ECAlgorithm):
    """RFC 6979, so that every process serves the same bytes, under the same ETag, for the same card."""

    def sign(self, msg: bytes, key: ec.EllipticCurvePrivateKey) -> bytes:
        return der_to_raw_signature(key.sign(msg, ec.ECDSA(self.hash_alg(), deterministic_signing=True)), key.curve)


_signer = jwt.PyJWS(algorithms=[])
_signer.register_algorithm(ALGORITHM, _RepeatableES256(ECAlgorithm.SHA256))


def without_empty_values(value: Any) -> Any:
    """Verifiers disagree on whether an empty value is signed, so our cards hold none."""
    if isinstance(value, dict):
        pairs = ((key, without_empty_values(item)) for key, item in value.items())
        return {key: item for key, item in pairs if item not in (None, "", [], {})}
    if isinstance(value, list):
        return [item for item in map(without_empty_values, value) if item not in (None, "", [], {})]
    return value


def _payloads(card: Card) -> Iterator[bytes]:
    """What a signature may cover: A2A 1.0's fields, as the official SDKs read them, or the document as served."""
    unsigned = {key: value for key, value in card.items() if key != "signatures"}
    for form in (without_empty_values(MessageToDict(parse_agent_card(deepcopy(unsigned)))), unsigned):
        # RFC 8785 knows only doubles.
        yield rfc8785.dumps(json.loads(json.dumps(form), parse_int=float))


def sign(card: Card, keys: Mapping[str, ec.EllipticCurvePrivateKey], *, jku: str) -> Card:
    """The SDKs drop 0.3's fields before they verify, so each key signs a card that has such fields twice."""
    card = without_empty_values(card)
    signatures = []
    for payload, (kid, key) in product(dict.fromkeys(_payloads(card)), keys.items()):
        token = _signer.encode(payload, key, ALGORITHM, headers={"typ": "JOSE", "kid": kid, "jku": jku})
        protected, _, signature = token.split(".")
        signatures.append({"protected": protected, "signature": signature})
    return {**card, "signatures": signatures}


def verify(card: Card, trusted: jwt.PyJWKSet) -> str:
    """Returns the id of a trusted key that signed the card. The card's own `jku` is never followed."""
    keys = {key.key_id: key for key in trusted.keys}
    try:
        payloads = [base64url_encode(payload).decode() for payload in _payloads(card)]
    except rfc8785.CanonicalizationError as error:
        raise BadSignature(f"The card has no canonical form: {error}") from error
    signer = None
    for entry in parse_agent_card(deepcopy(card)).signatures[:MAX_SIGNATURES]:
        tokens = [f"{entry.protected}.{payload}.{entry.signature}" for payload in payloads]
        try:
            kid = jwt.get_unverified_header(tokens[0]).get("kid")
        except jwt.PyJWTError as error:
            raise BadSignature(f"A signature is malformed: {error}") from error
        if kid in keys:
            if not any(_holds(token, keys[kid]) for token in tokens):
                raise BadSignature(f"The signature by key {kid} does not match the card.")
            signer = str(kid)
    if signer is None:
        raise BadSignature("No trusted key has signed the card.")
    return signer


def _holds(token: str, key: jwt.PyJWK) -> bool:
    try:
        jwt.PyJWS().decode(token, key.key, ASYMMETRIC)
    except (jwt.PyJWTError, TypeError):  # TypeError: the header names an algorithm for another type of key
        return False
    return True
