"""What a newcomer gets wrong is named, with its remedy."""

import httpx
import pytest
from django.core.mail import send_mail

from hall_agents.catalog.installed import BrokenAgent, load_agents
from hall_console.launch.edits import watch
from tests.harness import message, run_agenthall

HEAD = 'from agenthall import Agent, Context\nagent = Agent("mine")\n'


@pytest.mark.parametrize(
    ("skill", "advice"),
    [
        ("@agent.skill\ndef greet(ctx): ...", "`async def greet`"),
        ("@agent.skill\nasync def greet(): ...", "`ctx: Context` as its first parameter"),
        ("@agent.skill\nasync def greet(name: str): ...", "`ctx: Context` as its first parameter"),
        ("@agent.skill\nasync def greet(ctx, name): ...", "`name: str`"),
        ('@agent.skill("hello")\nasync def greet(ctx): ...', "id='hello'"),
    ],
)
def test_a_skill_that_is_declared_wrongly(tmp_path, skill, advice):
    (tmp_path / "mine.py").write_text(HEAD + skill)
    with pytest.raises(BrokenAgent, match=r"line 3") as refusal:
        load_agents(str(tmp_path / "mine.py"))
    assert advice in str(refusal.value)


def test_an_agent_file_as_windows_saves_it(tmp_path):
    code = HEAD + '@agent.skill\nasync def greet(ctx):\n    """Grüßt.\n\n    Kurz."""\n'
    (tmp_path / "mine.py").write_text(code, encoding="utf-8-sig", newline="\r\n")
    [agent] = load_agents(str(tmp_path / "mine.py"))
    assert agent.skills["greet"].description == "Grüßt.\n\nKurz."


@pytest.mark.parametrize(
    ("path", "version", "advice"),
    [
        ("acme/probe/message:send", "", "names no version"),
        ("acme/prob/message:send", "1.0", "/a2a/TENANT/AGENT"),
        ("acme/probe/send", "1.0", "such as /message:send"),
        ("globex/probe/message:send", "1.0", "only in its own tenant"),
    ],
)
def test_a_request_that_is_sent_wrongly(hall, path, version, advice):
    headers = {"X-API-Key": hall.key(), "A2A-Version": version}
    body = {"message": message("hello")}
    response = httpx.post(f"{hall.url}/a2a/{path}", headers=headers, json=body, trust_env=False, timeout=60)
    assert advice in response.json()["error"]["message"]


@pytest.mark.parametrize(("started", "reloads"), [(-1, True), (1, False)])
def test_a_file_saved_while_up_is_starting_is_reloaded(tmp_path, started, reloads):
    file = tmp_path / "mine.py"
    file.write_text(HEAD)
    assert next(watch([str(file)], 0.01, since=file.stat().st_mtime + started)) is reloads


def test_the_bare_command_says_where_to_start(tmp_path):
    assert "agenthall up --demo" in run_agenthall(cwd=tmp_path).stdout
    assert run_agenthall("--version", cwd=tmp_path).stdout.startswith("agenthall ")


def test_email_with_no_server_is_one_line_that_keeps_the_link(capsys):
    send_mail("Join us", "Hello,\n\nhttp://127.0.0.1/join/abc\n\nGoodbye.", None, ["new@example.com"])
    [line] = capsys.readouterr().out.splitlines()
    assert line.endswith("To: new@example.com; Join us http://127.0.0.1/join/abc")
