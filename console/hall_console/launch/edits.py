"""Notices edits to agents, for `up --reload`."""

import importlib.util
from collections.abc import Iterable, Iterator
from pathlib import Path

import watchfiles


def watch(sources: Iterable[str], tick_seconds: float, since: float) -> Iterator[bool]:
    """Says at every tick whether a Python file of these agents, or one beside them, has changed."""
    folders = {folder for source in sources for folder in _folders(source)}
    changes = watchfiles.watch(
        *folders,
        watch_filter=watchfiles.PythonFilter(),
        recursive=False,
        rust_timeout=int(tick_seconds * 1000),
        yield_on_timeout=True,
    )
    # The watcher begins at its first tick, so a file saved while `up` was starting shows only by its time.
    yield bool(next(changes)) or any(_saved_since(folder, since) for folder in folders)
    yield from map(bool, changes)


def _saved_since(folder: Path, moment: float) -> bool:
    return any(file.is_file() and file.stat().st_mtime > moment for file in folder.glob("*.py"))


def _folders(source: str) -> set[Path]:
    if source.endswith(".py"):
        # Not every folder below: the file may lie in a home folder.
        top = Path(source).parent
        packages = [marker.parent for marker in top.glob("*/__init__.py")]
    else:
        spec = importlib.util.find_spec(source.partition(".")[0])
        assert spec  # it has just been loaded
        packages = [Path(location) for location in spec.submodule_search_locations or []]
        top = Path(spec.origin).parent if spec.origin else packages[0]
    return {top, *(file.parent for package in packages for file in package.rglob("*.py"))}
