"""Finds where a value that fits the JSON Schema `narrow` may not fit `wide`."""

from collections.abc import Iterator
from typing import Any

Json = dict[str, Any]

_LOWER_BOUNDS = ("minimum", "exclusiveMinimum", "minLength", "minItems")
_UPPER_BOUNDS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems")


def find_misfits(narrow: Json, wide: Json, path: str) -> list[str]:
    return list(dict.fromkeys(_Schemas(narrow, wide).compare(narrow, wide, path)))


class _Schemas:
    def __init__(self, narrow: Json, wide: Json) -> None:
        self.narrow, self.wide = narrow, wide
        self._open: set[tuple[int, int]] = set()

    def compare(self, narrow: Json, wide: Json, path: str) -> Iterator[str]:
        if (pair := (id(narrow), id(wide))) in self._open:  # a recursive type
            return
        self._open.add(pair)
        for option in _options(narrow, self.narrow):
            attempts = [list(self._compare_one(option, other, path)) for other in _options(wide, self.wide)]
            yield from min(attempts, key=len)
        self._open.remove(pair)

    def _compare_one(self, narrow: Json, wide: Json, path: str) -> Iterator[str]:
        types = narrow.get("type"), wide.get("type")
        if types[1] and types[0] != types[1] and types != ("integer", "number"):
            yield f"the type of {path} changed"
            return
        values, allowed = _values(narrow), _values(wide)
        tighter = [
            allowed is not None and (values is None or any(value not in allowed for value in values)),
            *(key in wide and narrow.get(key) != wide[key] for key in ("pattern", "format")),
            *(key in wide and not (key in narrow and narrow[key] >= wide[key]) for key in _LOWER_BOUNDS),
            *(key in wide and not (key in narrow and narrow[key] <= wide[key]) for key in _UPPER_BOUNDS),
        ]
        if any(tighter):
            yield f"the allowed values of {path} changed"
        for name in wide.get("required", []):
            if name not in narrow.get("required", []):
                yield f"{path}.{name} {'is now required' if path.startswith('input') else 'may now be missing'}"
        for name, schema in narrow.get("properties", {}).items():
            if name in wide.get("properties", {}):
                yield from self.compare(schema, wide["properties"][name], f"{path}.{name}")
            elif wide.get("additionalProperties") is False:
                yield f"{path}.{name} is not allowed"
        for key in ("items", "additionalProperties"):
            if isinstance(narrow.get(key), dict) and isinstance(wide.get(key), dict):
                yield from self.compare(narrow[key], wide[key], f"{path}[]")


def _options(schema: Any, root: Json) -> list[Json]:
    if not isinstance(schema, dict):
        return [{}]
    schema = root.get("$defs", {}).get(schema.get("$ref", "").rpartition("/")[2], schema)
    alternatives = schema.get("anyOf") or schema.get("oneOf")
    return [option for each in alternatives for option in _options(each, root)] if alternatives else [schema]


def _values(schema: Json) -> list[Any] | None:
    return [schema["const"]] if "const" in schema else schema.get("enum")
