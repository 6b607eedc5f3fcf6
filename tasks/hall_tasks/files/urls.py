"""Serves links to stored files, always as downloads: what a caller sent must never run as a page of ours."""

import re
from collections.abc import AsyncIterator
from typing import Any

from django.core.files import File
from django.http import HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.urls import re_path
from django.utils.http import content_disposition_header
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from hall_platform.database import in_database
from hall_platform.refusals import Unavailable
from hall_tasks.files.downloads import owner_of
from hall_tasks.files.folders import in_storage
from hall_tasks.files.references import Link

_BLOCK = 2**18
_MEDIA_TYPE = re.compile(r"[\w.+-]+/[\w.+-]+(; ?charset=[\w-]+)?", re.ASCII)


@require_safe
@never_cache
async def stored_file(request: HttpRequest) -> HttpResponseBase:
    link = Link.parse(request.get_full_path())
    if link and link.expired:
        return _refusal(410, "This link has expired. Read the task again for a new one.")
    try:
        if not link or not (owner := await in_database(owner_of, link)):
            raise FileNotFoundError
        file = await in_storage(owner[0].open, link.name)
    except FileNotFoundError:
        return _refusal(404, "There is no such file.")
    except Unavailable as error:
        return _refusal(503, str(error))
    filename = "".join(filter(str.isprintable, re.split(r"[/\\]", link.filename)[-1]))
    # A script or a style sheet could be included by a page of ours, whatever its disposition.
    is_inert = _MEDIA_TYPE.fullmatch(link.media_type) and not re.search("script|css", link.media_type, re.IGNORECASE)
    headers = {
        "Content-Type": link.media_type if is_inert else "application/octet-stream",
        "Content-Length": link.size,
        "Content-Disposition": content_disposition_header(True, filename),
        "Content-Security-Policy": "sandbox; default-src 'none'",
        "Access-Control-Allow-Origin": "*",  # the link is the only credential
    }
    return StreamingHttpResponse(_blocks(file), headers=headers)


async def _blocks(file: File[Any]) -> AsyncIterator[bytes]:
    # Under ASGI, Django would read all of a `FileResponse` into memory first.
    with file:
        while block := await in_storage(file.read, _BLOCK):
            yield block


def _refusal(status: int, reason: str) -> HttpResponse:
    return HttpResponse(reason, status=status, content_type="text/plain")


urlpatterns = [re_path(r"^files/[^/]+/[^/]+$", stored_file, name="stored_file")]
