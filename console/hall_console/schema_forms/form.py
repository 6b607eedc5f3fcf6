from typing import Any

from django import forms
from django.http import QueryDict

from hall_console.schema_forms.nodes import ROOT, Group, Places, build
from hall_console.schema_forms.shapes import MISSING, Reader
from hall_platform.schemas import find_faults


class SchemaForm(forms.Form):
    """Once it is valid, `value` fits the schema. Give the same `initial` when showing it and when reading it.

    `label` names a value that is not an object.
    """

    template_name = "schema_forms/form.html"

    def __init__(
        self,
        schema: dict[str, Any],
        data: QueryDict | None = None,
        *,
        initial: Any = None,
        prefix: str | None = None,
        label: str = "Value",
    ) -> None:
        super().__init__(data, prefix=prefix)
        self.schema = schema
        self.value: Any = None
        self.root = build(self, ROOT, Reader(schema).read(schema, label), MISSING if initial is None else initial, True)
        self.nodes = self.root.parts if isinstance(self.root, Group) else [self.root]

    def clean(self) -> None:
        places: Places = {}
        value = self.root.read((), places)
        if self.errors and value is MISSING:
            return
        unread = [path for path, name in places.items() if name in self.errors]
        for fault in find_faults(self.schema, value):
            # A part that could not be read is absent from the value, which is no second fault.
            if not any(path[: len(fault.path)] == fault.path for path in unread):
                place = next(fault.path[:end] for end in range(len(fault.path), -1, -1) if fault.path[:end] in places)
                is_whole = not place and isinstance(self.root, Group)
                self.add_error(None if is_whole else places[place], fault.message)
        self.value = value
