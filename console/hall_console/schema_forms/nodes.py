"""The tree behind a form. Each node adds its Django fields, and later reads its value from them."""

from __future__ import annotations

from typing import Any

from django import forms
from django.utils.datastructures import MultiValueDict

from hall_console.schema_forms.controls import Control, as_typed, control_for, json_control
from hall_console.schema_forms.shapes import MISSING, Shape

Path = tuple[str | int, ...]
Places = dict[Path, str]  # the field that shows the errors of each part of the value

MAX_ROWS = 50  # a longer list is edited as JSON, because Django limits the fields in a request
_SPARE_ROWS = 3


class Node:
    template: str

    def __init__(self, form: forms.Form, name: str, shape: Shape, given: Any, required: bool) -> None:
        self.form, self.name, self.shape, self.given, self.required = form, name, shape, given, required
        self.start = shape.default if given is MISSING else given
        form.fields[name] = forms.Field(required=False, label=shape.label)  # holds a container's errors

    @property
    def field(self) -> forms.BoundField:
        return self.form[self.name]

    def is_blank(self) -> bool:
        """Whether the person put nothing here."""
        raise NotImplementedError

    def read(self, path: Path, places: Places) -> Any:
        """The value, or MISSING. Errors go on the form."""
        raise NotImplementedError

    def _nothing(self) -> Any:
        if self.shape.nullable:
            return None if self.required or self.start is not MISSING else MISSING
        if self.required:
            self.form.add_error(self.name, "This field is required.")
        return MISSING


class Leaf(Node):
    template = "schema_forms/leaf.html"

    def __init__(
        self, form: forms.Form, name: str, shape: Shape, given: Any, required: bool, control: Control | None = None
    ) -> None:
        super().__init__(form, name, shape, given, required)
        self.control = control or control_for(shape, self.start)
        field = form.fields[name] = self.control.field
        field.required, field.label, field.help_text = False, shape.label, shape.description
        field.initial = None if self.start is MISSING or self.start is None else self.control.show(self.start)
        if required and not shape.nullable and not field.widget.use_fieldset:
            field.widget.attrs["aria-required"] = "true"
        if form.is_bound and self._is_untouched():
            field.validators = []

    def _is_untouched(self) -> bool:
        shown, sent = self.field.initial, self.field.data
        if isinstance(sent, list):
            return set(sent) == set(shown or ())
        if isinstance(sent, bool):
            return sent == bool(shown)
        shown, sent = as_typed(shown or ""), as_typed(sent or "")
        # Browsers drop the seconds of a time when they are zero.
        return sent == shown or ("time" in self.shape.schema.get("format", "") and f"{sent}:00" == shown)

    def is_blank(self) -> bool:
        return not self.field.data or (self.given is MISSING and self._is_untouched())

    def read(self, path: Path, places: Places) -> Any:
        places[path] = self.name
        if self.name in self.form.errors:
            return MISSING
        if self.start is not MISSING and self._is_untouched():
            return self.start  # exactly, whatever the browser made of it
        cleaned = self.form.cleaned_data[self.name]
        if cleaned is None or cleaned == "":
            is_cleared_text = self.shape.kind == "string" and self.start is not MISSING and not self.required
            return "" if is_cleared_text and not self.shape.nullable else self._nothing()
        try:
            return self.control.read(cleaned)
        except forms.ValidationError as error:
            self.form.add_error(self.name, error)
            return MISSING


class Group(Node):
    template = "schema_forms/group.html"

    def __init__(self, form: forms.Form, name: str, shape: Shape, given: Any, required: bool) -> None:
        super().__init__(form, name, shape, given, required)
        self.values = self.start if isinstance(self.start, dict) else {}
        needed = shape.schema.get("required", ())
        self.children = {
            key: build(form, _join(name, key, number), part, self.values.get(key, MISSING), key in needed)
            for number, (key, part) in enumerate(shape.properties.items())
        }

    @property
    def parts(self) -> list[Node]:
        return list(self.children.values())

    def is_blank(self) -> bool:
        return all(child.is_blank() for child in self.parts)

    def read(self, path: Path, places: Places) -> Any:
        places[path] = self.name
        if (self.shape.nullable or not self.required) and self.is_blank():
            return self._nothing()
        undeclared = {key: value for key, value in self.values.items() if key not in self.children}
        values = {key: child.read((*path, key), places) for key, child in self.children.items()}
        return {key: value for key, value in values.items() if value is not MISSING} | undeclared


class Rows(Node):
    """Each row sends its number in a hidden input. A row left blank is no row."""

    template = "schema_forms/rows.html"

    def __init__(self, form: forms.Form, name: str, shape: Shape, given: Any, required: bool) -> None:
        super().__init__(form, name, shape, given, required)
        self.values = dict(enumerate(self.start)) if isinstance(self.start, list) else {}
        numbers = list(self.values) or [0]
        if form.is_bound:
            assert isinstance(form.data, MultiValueDict)
            sent = form.data.getlist(form.add_prefix(name))
            numbers = [int(number) for number in sent if number.isdecimal() and len(number) < 9]
        self.rows = {number: self._row(form, number, self.values.get(number, MISSING)) for number in numbers}
        self.next_number = max([*numbers, len(self.values)]) + 1
        self.placeholder = f"__{name.count('.')}__"

    def _row(self, form: forms.Form, number: object, given: Any = MISSING) -> Node:
        assert self.shape.items
        return build(form, f"{self.name}.{number}", self.shape.items, given, required=True)

    def _empty_row(self, number: object) -> Node:
        return self._row(forms.Form(prefix=self.form.prefix), number)

    def pattern(self) -> Node:
        """What the script copies to add a row."""
        return self._empty_row(self.placeholder)

    def spares(self) -> dict[int, Node]:
        """Empty rows for a browser with no script."""
        return {number: self._empty_row(number) for number in range(self.next_number, self.next_number + _SPARE_ROWS)}

    def is_blank(self) -> bool:
        return all(row.is_blank() for row in self.rows.values())

    def read(self, path: Path, places: Places) -> Any:
        places[path] = self.name
        filled = [row for row in self.rows.values() if not row.is_blank() or _was_empty(row.given)]
        values = [row.read((*path, index), places) for index, row in enumerate(filled)]
        if values or isinstance(self.start, list) or (self.required and not self.shape.nullable):
            return [value for value in values if value is not MISSING]
        return self._nothing()


def _was_empty(value: Any) -> bool:
    """A row that came with nothing to show was not cleared by the person."""
    if isinstance(value, dict | list):
        return all(map(_was_empty, value.values() if isinstance(value, dict) else value))
    return value is None or value is False or value == ""


def _join(parent: str, key: str, number: int) -> str:
    own = key if key.isascii() and key.isidentifier() and "__" not in key else str(number)
    return own if parent == ROOT else f"{parent}.{own}"


ROOT = "whole-value"


def build(form: forms.Form, name: str, shape: Shape, given: Any, required: bool) -> Node:
    start = shape.default if given is MISSING else given
    expected = {"object": dict, "array": list}.get(shape.kind, object)
    is_odd = start is not MISSING and start is not None and not isinstance(start, expected)
    if is_odd or (isinstance(start, list) and len(start) > MAX_ROWS):
        return Leaf(form, name, shape, given, required, json_control())
    if shape.kind == "object":
        return Group(form, name, shape, given, required)
    if shape.items and shape.items.kind != "choice":
        return Rows(form, name, shape, given, required)
    return Leaf(form, name, shape, given, required)
