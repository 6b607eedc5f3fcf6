"""Reads the needs out of a request in plain words, such as "takes PDF, reviews contracts, returns JSON, streams"."""

import re
from dataclasses import dataclass, field

from agenthall.parts import bare_type

_NICKNAMES = {
    "audio": "audio/*",
    "csv": "text/csv",
    "html": "text/html",
    "image": "image/*",
    "jpeg": "image/jpeg",
    "jpg": "image/jpeg",
    "json": "application/json",
    "markdown": "text/markdown",
    "pdf": "application/pdf",
    "png": "image/png",
    "text": "text/plain",
    "video": "video/*",
    "xml": "application/xml",
}
_TYPE = rf"(?:(?:application|audio|image|text|video)/(?:\*|[\w+-]+(?:\.[\w+-]+)*)|(?:{'|'.join(_NICKNAMES)})s?\b)"
_MODES = re.compile(
    r"\b(?:(?P<takes>takes?|accepts?|reads?)|returns?|outputs?|produces?)\s+(?:an?\s+)?"
    rf"(?P<types>{_TYPE}(?:\s+(?:or|and)\s+{_TYPE})*)(?:\s+(?:files?|documents?)\b)?"
)
# Only a clause of its own asks for a capability: an agent that "summarises video streams" need not stream.
_CAPABILITY = re.compile(
    r"(?:^|[,;.]|\band\b)\s*(?:(?:can|supports?|sends?|with)\s+)?"
    r"(?:(?P<streaming>stream(?:s|ing)?)|push(?: notifications?)?|webhooks?)\s*(?=$|[,;.]|and\b)"
)


@dataclass
class Wishes:
    words: list[str] = field(default_factory=list)
    # Each inner list holds alternatives.
    inputs: list[list[str]] = field(default_factory=list)
    outputs: list[list[str]] = field(default_factory=list)
    capabilities: list[str] = field(default_factory=list)


def media_type(word: str) -> str:
    word = bare_type(word)
    return _NICKNAMES.get(word) or _NICKNAMES.get(word.removesuffix("s"), word)


def read_wishes(text: str) -> Wishes:
    wishes, text = Wishes(), " ".join(text.lower().split())
    for match in _MODES.finditer(text):
        needs = [list(map(media_type, choice.split(" or "))) for choice in match["types"].split(" and ")]
        (wishes.inputs if match["takes"] else wishes.outputs).extend(needs)
    text = _MODES.sub(",", text)
    wishes.capabilities = ["streaming" if m["streaming"] else "pushNotifications" for m in _CAPABILITY.finditer(text)]
    wishes.words = list(dict.fromkeys(re.findall(r"[^\W_]+", _CAPABILITY.sub(",", text))))
    return wishes
