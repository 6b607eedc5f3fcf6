"""The parts of a message or artifact. A file is always a download, never shown in the page."""

from collections.abc import Callable, Iterable

from django.template.loader import render_to_string
from django.utils.html import format_html_join
from django.utils.safestring import SafeString

from agenthall.wire import Part
from hall_console.web.data_tables import render_data
from hall_console.web.markdown import render_markdown


def render_parts(parts: Iterable[Part], download_url: Callable[[int], str]) -> SafeString:
    shown = ((_part(part, index, download_url),) for index, part in enumerate(parts))
    return format_html_join("", '<div class="part">{}</div>', shown)


def _part(part: Part, index: int, download_url: Callable[[int], str]) -> SafeString:
    if part.text is not None:
        return render_markdown(part.text)
    if part.is_data:
        return render_data(part.data)
    if part.url is None:
        url = download_url(index)
    else:
        url = part.url if part.url.lower().startswith(("https://", "http://")) else ""
    return render_to_string("ui/file.html", {"part": part, "url": url})
