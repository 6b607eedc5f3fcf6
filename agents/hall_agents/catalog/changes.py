"""How one version differs from another, and whether that would break a client written for the first."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from agenthall.parts import matches_mode
from hall_agents.catalog.models import AgentVersion

Json = dict[str, Any]

_LOWER_BOUNDS = ("minimum", "exclusiveMinimum", "minLength", "minItems")
_UPPER_BOUNDS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems")


@dataclass(frozen=True)
class Change:
    text: str
    breaking: bool = False


def diff(old: AgentVersion, new: AgentVersion) -> list[Change]:
    """Breaking changes come first."""
    changes = changes_between(old.manifest, new.manifest)
    if (old.kind, old.source) != (new.kind, new.source):
        changes.append(Change(f"It runs {new.kind} {new.source} in place of {old.kind} {old.source}."))
    names = sorted(old.settings.keys() | new.settings.keys())
    return changes + [Change(f"The setting {n} changed.") for n in names if old.settings.get(n) != new.settings.get(n)]


def changes_between(old: Json, new: Json) -> list[Change]:
    """Compares two manifests."""
    before, after = _skills(old), _skills(new)
    fields = [name for name in ("name", "description", "version") if old["card"].get(name) != new["card"].get(name)]
    changes = [Change(f"The agent's {name} changed.") for name in fields]
    changes += [Change(f"The skill {name} is gone.", breaking=True) for name in before if name not in after]
    changes += [Change(f"The skill {name} is new.") for name in after if name not in before]
    was, now = ({each["uri"]: each.get("required") for each in m.get("extensions", ())} for m in (old, new))
    changes += [Change(f"The extension {uri} is gone.", breaking=True) for uri in was if uri not in now]
    changes += [Change(f"The extension {uri} is now required.", True) for uri in now if now[uri] and not was.get(uri)]
    changes += [Change(f"The extension {uri} is new.") for uri in now if uri not in was and not now[uri]]
    for name in filter(after.__contains__, before):
        changes += [Change(f"{name}: {c.text}.", c.breaking) for c in _skill_changes(before[name], after[name])]
    return sorted(changes, key=lambda change: not change.breaking)


def _skills(manifest: Json) -> dict[str, Json]:
    return {skill["id"]: skill | manifest["skills"][skill["id"]] for skill in manifest["card"]["skills"]}


def _skill_changes(old: Json, new: Json) -> Iterator[Change]:
    for name in ("name", "description", "tags", "examples", "private", "safeSample"):
        if old.get(name) != new.get(name):
            yield Change(f"{name} changed")
    for key, verb in (("inputModes", "takes"), ("outputModes", "returns")):
        yield from (Change(f"it no longer {verb} {mode}", True) for mode in _beyond(old[key], new[key]))
        yield from (Change(f"it also {verb} {mode}") for mode in _beyond(new[key], old[key]))
    yield from (Change(f"it needs the scope {s}", True) for s in new["scopes"] if s not in old["scopes"])
    yield from (Change(f"it no longer needs the scope {s}") for s in old["scopes"] if s not in new["scopes"])
    # Every old input must still be taken, and every new output must still be understood.
    for key, path, narrow, wide in (("inputSchema", "input", old, new), ("outputSchema", "output", new, old)):
        if old[key] != new[key]:
            misfits = list(dict.fromkeys(_Schemas(narrow[key] or {}, wide[key] or {}).misfits(path)))
            yield from [Change(misfit, True) for misfit in misfits] or [Change(f"its {path} changed compatibly")]


def _beyond(modes: Sequence[str], others: Sequence[str]) -> list[str]:
    exact = [mode for mode in modes if mode not in others]
    return [mode for mode in exact if "*" in mode or not any(matches_mode(mode, other) for other in others)]


class _Schemas:
    """Finds where a value that fits the JSON Schema `narrow` may not fit `wide`."""

    def __init__(self, narrow: Json, wide: Json) -> None:
        self.narrow, self.wide = narrow, wide
        self._open: set[tuple[int, int]] = set()

    def misfits(self, path: str) -> Iterator[str]:
        return self._compare(self.narrow, self.wide, path)

    def _compare(self, narrow: Json, wide: Json, path: str) -> Iterator[str]:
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
                yield from self._compare(schema, wide["properties"][name], f"{path}.{name}")
            elif wide.get("additionalProperties") is False:
                yield f"{path}.{name} is not allowed"
        for key in ("items", "additionalProperties"):
            if isinstance(narrow.get(key), dict) and isinstance(wide.get(key), dict):
                yield from self._compare(narrow[key], wide[key], f"{path}[]")


def _options(schema: Any, root: Json) -> list[Json]:
    if not isinstance(schema, dict):
        return [{}]
    schema = root.get("$defs", {}).get(schema.get("$ref", "").rpartition("/")[2], schema)
    alternatives = schema.get("anyOf") or schema.get("oneOf")
    return [option for each in alternatives for option in _options(each, root)] if alternatives else [schema]


def _values(schema: Json) -> list[Any] | None:
    return [schema["const"]] if "const" in schema else schema.get("enum")
