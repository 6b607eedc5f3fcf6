"""Reads the URL of a file for a skill. The task keeps a copy, so a later turn gets the same bytes."""

from contextlib import suppress
from uuid import UUID

from django.conf import settings
from django_scopes import scopes_disabled

from agenthall.files import MAX_DOWNLOAD_BYTES, UnreadableFile
from agenthall.values import digest_of_text
from hall_platform import outbound
from hall_platform.database import patiently
from hall_tasks.files.folders import Folder, patiently_in_storage
from hall_tasks.files.references import Link
from hall_tasks.store.editing import editing
from hall_tasks.store.models import Task
from hall_tasks.store.rows import TaskRow

_TIMEOUT_SECONDS = 60


async def download(task: TaskRow, url: str, max_bytes: int) -> bytes:
    folder, name = Folder(task.tenant_id, task.id), f"download-{digest_of_text(url)}"
    link = Link.parse(url.removeprefix(settings.PUBLIC_URL)) if url.startswith(settings.PUBLIC_URL) else None
    try:
        content = await patiently_in_storage(folder.read, name)
    except FileNotFoundError:
        content = await (_read_link(task, link) if link else _fetch(url, max_bytes))
        await patiently_in_storage(folder.save, name, content)
        await patiently(_count_as_stored, task.id, len(content))
    if len(content) > max_bytes:
        raise UnreadableFile(f"The files at a message's URLs may hold {MAX_DOWNLOAD_BYTES // 2**20} MiB in all.")
    return content


def _count_as_stored(task_id: str, size: int) -> None:
    with editing([task_id]) as edit:
        for task in edit.tasks.values():
            task.size += size


def owner_of(link: Link) -> tuple[Folder, int] | None:
    """The link's folder and the id of its task's caller, unless the task has been deleted."""
    with scopes_disabled():
        found = Task.objects.filter(pk=UUID(link.task_id)).values_list("tenant_id", "caller_id").first()
    return (Folder(found[0], link.task_id), found[1]) if found else None


async def _read_link(task: TaskRow, link: Link) -> bytes:
    """A link of our own needs no request. It outlasts its expiry for the caller that could ask for a new one."""
    owner = await patiently(owner_of, link)
    if owner and (owner[1] == task.caller_id or not link.expired):
        with suppress(FileNotFoundError):
            return await patiently_in_storage(owner[0].read, link.name)
    raise UnreadableFile("The link to the file has expired.")


async def _fetch(url: str, max_bytes: int) -> bytes:
    try:
        reply = await outbound.request("GET", url, timeout=_TIMEOUT_SECONDS, max_bytes=max_bytes)
    except outbound.OutboundError as error:
        raise UnreadableFile(f"The file's URL could not be read. {error}") from None
    if reply.status != 200:
        advice = " Redirects are not followed, so give the final URL." if 300 <= reply.status < 400 else ""
        raise UnreadableFile(f"The file's URL answered with HTTP {reply.status}.{advice}")
    return reply.body
