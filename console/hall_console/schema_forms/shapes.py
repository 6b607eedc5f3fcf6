"""Reading a schema: what kind of control each part of it calls for."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from django.utils.text import capfirst

# A larger or deeper part, such as a recursive one, is typed as JSON.
MAX_DEPTH = 5
MAX_PARTS = 300

MISSING: Any = object()


@dataclass
class Shape:
    kind: str  # a JSON type, or "choice", "decimal" or "json"
    label: str
    schema: dict[str, Any]
    nullable: bool = False
    options: list[tuple[Any, str]] = field(default_factory=list)
    properties: dict[str, Shape] = field(default_factory=dict)
    items: Shape | None = None

    @property
    def default(self) -> Any:
        return self.schema.get("default", MISSING)

    @property
    def description(self) -> str:
        return str(self.schema.get("description", ""))


class Reader:
    def __init__(self, root: dict[str, Any]) -> None:
        self._root = root
        self._parts = 0

    def read(self, declared: Any, name: str, within: tuple[int, ...] = ()) -> Shape:
        self._parts += 1
        declared = declared if isinstance(declared, dict) else {}
        target = self._resolve(declared)
        schema, label = target | declared, _label(name, declared.get("title") if within else None)
        branches = [self._resolve(branch) for branch in schema.get("anyOf") or schema.get("oneOf") or ()]
        if isinstance(schema.get("type"), list):
            branches = [{"type": each} for each in schema.pop("type")]
        nullable = any(branch.get("type") == "null" for branch in branches)
        branches = [branch for branch in branches if branch.get("type") != "null"]
        if len(branches) == 1:
            target, schema = branches[0], branches[0] | schema
        elif [branch.get("type") for branch in branches] == ["number", "string"]:  # how pydantic writes a Decimal
            return Shape("decimal", label, schema | {"anyOf": branches[:1]}, nullable)
        elif branches and all("const" in branch for branch in branches):
            options = [(branch["const"], str(branch.get("title", branch["const"]))) for branch in branches]
            return Shape("choice", label, schema, nullable, options)

        shape = Shape("json", label, schema, nullable)
        kind = schema.get("type", "object" if "properties" in schema else "")
        if values := schema.get("enum") or ([schema["const"]] if "const" in schema else []):
            shape.kind, shape.options = "choice", [(value, str(value)) for value in values if value is not None]
            shape.nullable |= None in values
        elif kind in ("string", "integer", "number", "boolean"):
            shape.kind = kind
        elif id(target) not in within and len(within) < MAX_DEPTH and self._parts < MAX_PARTS:
            self._read_container(shape, kind, (*within, id(target)))
        return shape

    def _read_container(self, shape: Shape, kind: str, within: tuple[int, ...]) -> None:
        properties = shape.schema.get("properties")
        if kind == "object" and (properties or (properties == {} and not shape.schema.get("additionalProperties"))):
            shape.kind = kind
            shape.properties = {name: self.read(part, name, within) for name, part in properties.items()}
        elif kind == "array" and "prefixItems" not in shape.schema:
            items = self.read(shape.schema.get("items"), shape.label, within)
            if items.kind != "json":
                shape.kind, shape.items = kind, items

    def _resolve(self, schema: Any) -> dict[str, Any]:
        """Follows a reference within the document. Any other says nothing about the value."""
        found = schema
        if isinstance(schema, dict) and "$ref" in schema:
            first, *steps = str(schema["$ref"]).split("/")
            found = self._root if first == "#" else {}
            for step in steps:
                found = found.get(step.replace("~1", "/").replace("~0", "~")) if isinstance(found, dict) else None
        return found if isinstance(found, dict) else {}


def _label(name: str, title: object) -> str:
    words = name.replace("_", " ")
    # Pydantic makes up a title from the name, in Title Case.
    return str(title) if title and title != words.title() else str(capfirst(words))
