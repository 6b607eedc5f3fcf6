"""The parts of a message or artifact. A file is always a download, never shown in the page."""

from collections.abc import Iterable

from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from agenthall.questions import STRUCTURED_INPUT
from hall_console.web.data_tables import render_data, render_json
from hall_console.web.markdown import render_markdown
from hall_console.web.tasks.log import Piece


def render_parts(tenant_slug: str, task_id: object, pieces: Iterable[Piece]) -> SafeString:
    return format_html_join("", '<div class="part">{}</div>', ((_part(tenant_slug, task_id, each),) for each in pieces))


def _part(tenant_slug: str, task_id: object, piece: Piece) -> SafeString:
    part = piece.part
    if part.text is not None:
        return render_markdown(part.text)
    if part.media_type == "application/schema+json" and part.is_data and STRUCTURED_INPUT in (part.metadata or {}):
        summary = '<summary class="muted small">Schema of the answer</summary>'
        return format_html(f"<details>{summary}{{}}</details>", render_json(part.data))
    if part.is_data:
        return render_data(part.data)
    if part.url is None:
        url = reverse("console:file", args=[tenant_slug, task_id, piece.seq, piece.index])
    else:
        url = part.url if part.url.lower().startswith(("https://", "http://")) else ""
    return render_to_string("ui/file.html", {"part": part, "url": url})
