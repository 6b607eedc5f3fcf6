"""JSON values as tables that a person can read."""

import json
from typing import Any

from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

MAX_DEPTH = 4
MAX_TABULATED = 20_000


def render_json(value: Any) -> SafeString:
    return format_html('<pre class="code" tabindex="0">{}</pre>', json.dumps(value, indent=2, ensure_ascii=False))


def render_data(value: Any) -> SafeString:
    """Nothing is left out: what is too large or too deep for a table is shown as JSON."""
    if len(json.dumps(value, ensure_ascii=False)) > MAX_TABULATED:
        return render_json(value)
    return format_html('<div class="data">{}</div>', _value(value, 0))


def _value(value: Any, depth: int) -> SafeString:
    if value is None or value in ("", [], {}):
        return format_html('<span class="muted">{}</span>', "None" if value is None else "Empty")
    if isinstance(value, bool):
        return format_html("{}", "Yes" if value else "No")
    if not isinstance(value, dict | list):
        return format_html('<bdi class="verbatim">{}</bdi>', str(value))
    if depth == MAX_DEPTH:
        return render_json(value)
    if isinstance(value, dict):
        rows = ((key, _value(item, depth + 1)) for key, item in value.items())
        return format_html(
            "<table>{}</table>", format_html_join("", '<tr><th scope="row"><bdi>{}</bdi></th><td>{}</td></tr>', rows)
        )
    if all(isinstance(item, dict) and item and item.keys() == value[0].keys() for item in value):
        return _records(value, depth)
    return format_html("<ul>{}</ul>", _each("li", value, depth))


def _records(records: list[dict[str, Any]], depth: int) -> SafeString:
    columns = list(records[0])
    head = format_html_join("", '<th scope="col"><bdi>{}</bdi></th>', ((column,) for column in columns))
    rows = ((_each("td", [record[column] for column in columns], depth),) for record in records)
    return format_html("<table><tr>{}</tr>{}</table>", head, format_html_join("", "<tr>{}</tr>", rows))


def _each(tag: str, items: list[Any], depth: int) -> SafeString:
    return format_html_join("", "<{0}>{1}</{0}>", ((tag, _value(item, depth + 1)) for item in items))
