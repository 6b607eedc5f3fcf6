"""Files, as skills take and return them."""

import mimetypes
from collections.abc import Iterable
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from agenthall.errors import Rejected
from agenthall.journal import Host
from agenthall.wire import Part

MAX_DOWNLOAD_BYTES = 32 * 2**20
_UNKNOWN_TYPE = "application/octet-stream"


class File(BaseModel):
    """A file that a skill is given always has its content. One that it returns may have a `url` instead."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    content: bytes = Field(default=b"", repr=False)
    name: str = ""
    media_type: str = ""  # guessed from the name, if it is left out
    url: str = ""

    def model_post_init(self, context: Any) -> None:
        self.media_type = self.media_type or mimetypes.guess_type(self.name)[0] or _UNKNOWN_TYPE

    def to_part(self) -> Part:
        held: dict[str, Any] = {"url": self.url} if self.url and not self.content else {"raw": self.content}
        return Part(**held, filename=self.name or None, media_type=self.media_type)


class UnreadableFile(Rejected):
    """A file's URL could not be read. The text says why."""


def is_file(part: Part) -> bool:
    return part.raw is not None or part.url is not None


async def read_files(host: Host, parts: Iterable[Part]) -> list[File]:
    files, room = [], MAX_DOWNLOAD_BYTES
    for part in filter(is_file, parts):
        content = part.raw
        if content is None:
            content = await host.download(part.url or "", room)
            room -= len(content)
        files.append(
            File(content=content, name=part.filename or "", media_type=part.media_type or "", url=part.url or "")
        )
    return files
