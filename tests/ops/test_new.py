import subprocess
import sys

import pytest
from django.core.management import CommandError, call_command

from hall_agents.catalog.installed import load_agents
from tests.harness import run_agenthall


def test_a_new_agent_loads_and_passes_its_own_test(tmp_path):
    assert run_agenthall("new", "help-desk", cwd=tmp_path).returncode == 0
    result = subprocess.run([sys.executable, "-m", "pytest"], cwd=tmp_path, capture_output=True, text=True)
    assert "2 passed" in result.stdout, result.stdout
    assert [agent.name for agent in load_agents(str(tmp_path / "help_desk.py"))] == ["help-desk"]


@pytest.mark.parametrize("name", ["mine", "Help Desk", "../up", "2fast", "email", "class", "probe"])
def test_a_name_that_would_not_work_writes_nothing(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "test_mine.py").write_text("kept")
    with pytest.raises(CommandError):
        call_command("new", name)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["kept"]
