"""How one version differs from another, and whether that would break a client written for the first."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from agenthall.parts import matches_mode
from hall_agents.catalog.misfits import find_misfits
from hall_agents.catalog.models import AgentVersion

Json = dict[str, Any]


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
            misfits = find_misfits(narrow[key] or {}, wide[key] or {}, path)
            yield from [Change(misfit, True) for misfit in misfits] or [Change(f"its {path} changed compatibly")]


def _beyond(modes: Sequence[str], others: Sequence[str]) -> list[str]:
    exact = [mode for mode in modes if mode not in others]
    return [mode for mode in exact if "*" in mode or not any(matches_mode(mode, other) for other in others)]
