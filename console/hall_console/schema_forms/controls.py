"""The Django field for one value, and the way from JSON to what it shows and back."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Any

from django import forms
from django.utils import timezone

from hall_console.schema_forms.shapes import Shape
from hall_platform.schemas import find_faults

_LONG_TEXT = 200


@dataclass(frozen=True)
class Control:
    field: forms.Field
    show: Callable[[Any], Any] = str
    read: Callable[[Any], Any] = lambda cleaned: cleaned


def control_for(shape: Shape, start: Any) -> Control:
    match shape.kind, shape.schema.get("format"):
        case "boolean", _ if isinstance(shape.default, bool) and not shape.nullable:
            return Control(forms.BooleanField(), bool)
        case "boolean", _:
            return _choice([(True, "Yes"), (False, "No")])
        case "choice", _:
            return _choice(shape.options)
        case "array", _ if shape.items and shape.items.kind == "choice":
            return _choices(shape.items.options)
        case "integer", _:
            return Control(forms.IntegerField())
        case "number", _:
            return Control(forms.DecimalField(max_digits=400), read=_number)
        case "decimal", _:
            return Control(forms.DecimalField(max_digits=400), read=lambda number: _decimal(number, shape))
        case "string", "date":
            return Control(forms.DateField(widget=forms.TextInput({"type": "date"})), read=str)
        case "string", "time":
            return Control(forms.TimeField(widget=forms.TextInput({"type": "time", "step": 1})), _clock, str)
        case "string", "date-time":
            widget = forms.TextInput({"type": "datetime-local", "step": 1})
            return Control(forms.DateTimeField(widget=widget), _local_time, datetime.isoformat)
        case "string", "email":
            return Control(forms.EmailField())
        case "string", "password":
            return Control(forms.CharField(strip=False, widget=forms.PasswordInput(render_value=True)))
        case "string", text_format:
            text = start if isinstance(start, str) else ""
            is_long = max(len(text), shape.schema.get("maxLength", 0)) > _LONG_TEXT or text_format == "textarea"
            has_lines = is_long or "\n" in text or "\r" in text
            return Control(forms.CharField(widget=forms.Textarea({"rows": 3}) if has_lines else None), read=as_typed)
    return json_control()


def json_control() -> Control:
    widget = forms.Textarea({"rows": 4, "class": "mono", "placeholder": "JSON", "spellcheck": "false"})
    return Control(forms.CharField(widget=widget), lambda value: json.dumps(value, indent=2, ensure_ascii=False), _json)


def as_typed(text: str) -> str:
    """Text as it is after a trip through a browser, with plain line ends."""
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "\ufffd")


def _token(value: Any) -> str:
    return value if isinstance(value, str) and value.isidentifier() else f"={json.dumps(value)}"


def _choice(options: list[tuple[Any, str]]) -> Control:
    values = {_token(value): value for value, _ in options}
    choices = [("", "Choose…"), *((_token(value), label) for value, label in options)]
    return Control(forms.ChoiceField(choices=choices), _token, values.__getitem__)


def _choices(options: list[tuple[Any, str]]) -> Control:
    values = {_token(value): value for value, _ in options}
    choices = [(_token(value), label) for value, label in options]
    field = forms.MultipleChoiceField(choices=choices, widget=forms.CheckboxSelectMultiple)
    return Control(field, lambda chosen: list(map(_token, chosen)), lambda tokens: [values[each] for each in tokens])


def _number(number: Decimal) -> int | float:
    return int(number) if number == number.to_integral_value() else float(number)


def _decimal(number: Decimal, shape: Shape) -> str:
    """It travels as text, to keep its digits, so the limits on the number are checked here."""
    limits = {name: limit for name, limit in shape.schema["anyOf"][0].items() if name != "multipleOf"}
    if faults := find_faults(limits, _number(number)):
        raise forms.ValidationError(faults[0].message)
    return f"{number:f}"


def _clock(value: Any) -> str:
    return str(value)[:8]


def _local_time(value: Any) -> str:
    try:
        moment = datetime.fromisoformat(str(value))
    except ValueError:
        return ""
    return (timezone.localtime(moment) if moment.tzinfo else moment).isoformat()[:19]


def _json(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise forms.ValidationError(f"This is not JSON: {error}.") from None
