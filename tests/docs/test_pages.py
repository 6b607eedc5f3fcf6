"""The manual's Python runs, its links lead somewhere, and it leaves out no variable or command."""

import re
import sys
from types import ModuleType

import pytest
from django.core.management import get_commands

from agenthall import Agent
from tests.docs.pages import PAGES, ROOT, blocks, text_of


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")])
def test_python_examples(page, monkeypatch):
    """A page is one module, so a block can use what the ones before it defined."""
    module = ModuleType("time_off")  # the name under which the tutorial imports its first block
    monkeypatch.setitem(sys.modules, module.__name__, module)
    names = vars(module)
    for number, code in enumerate(blocks(page, "python"), 1):
        exec(compile(code, f"{page}, block {number}", "exec"), names)
        for name, value in list(names.items()):
            if isinstance(value, Agent):
                value.manifest()
            elif name.startswith("test_"):
                names.pop(name)()


def prose_of(page):
    return re.sub(r"```.*?```", "", text_of(page), flags=re.DOTALL)


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_links():
    broken = []
    for page in PAGES:
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose_of(page)):
            target = (ROOT / page).parent / file if file else ROOT / page
            if not target.exists() or (anchor and anchor not in anchors_of(target)):
                broken.append(f"{page}: {file}#{anchor}")
    assert broken == []


def test_the_readme_lists_every_page():
    assert [page for page in PAGES[1:] if f"]({page})" not in text_of("README.md")] == []


def test_settings_lists_the_variables_that_the_code_has():
    variables = re.compile(r"AGENTHALL_[A-Z0-9_]+").findall
    code = [path for folder in ("platform", "agents", "tasks", "console") for path in (ROOT / folder).rglob("*.py")]
    rows = re.findall(r"^\|[^|]*", text_of("docs/settings.md"), re.MULTILINE)
    assert set(variables("".join(rows))) == {name for path in code for name in variables(path.read_text())}


def test_every_command_is_listed():
    ours = {name for name, app in get_commands().items() if app.startswith("hall_")}
    assert "up" in ours
    assert ours - set(re.findall(r"`(\w+)", text_of("docs/commands.md"))) == set()
