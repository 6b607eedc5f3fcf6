"""Downloads."""

from collections.abc import AsyncIterator, Iterator
from itertools import islice

from asgiref.sync import sync_to_async
from django.http import HttpResponse, StreamingHttpResponse
from django.utils.http import content_disposition_header


def _attachment(filename: str) -> dict[str, str]:
    printable = "".join(filter(str.isprintable, filename))[-200:]
    return {"Content-Disposition": content_disposition_header(True, printable) or "attachment"}


def download(content: bytes | str, filename: str) -> HttpResponse:
    """Whatever type the sender claimed, a browser must not open it as a page of ours."""
    return HttpResponse(content, content_type="application/octet-stream", headers=_attachment(filename))


def csv_download(lines: Iterator[str], filename: str) -> StreamingHttpResponse:
    # Django would read a plain iterator to its end before sending any of it.
    async def batches() -> AsyncIterator[str]:
        while batch := await sync_to_async(lambda: "".join(islice(lines, 1000)))():
            yield batch

    return StreamingHttpResponse(batches(), content_type="text/csv; charset=utf-8", headers=_attachment(filename))
