import asyncio
import json
import logging
from collections import Counter

import httpx
import psycopg
import pytest
from django.test import RequestFactory
from django.urls import resolve

from hall_platform.telemetry.logs import JsonLines
from hall_platform.telemetry.subjects import About, Subject
from tests.harness import eventually, message
from tests.harness.installation import run_agenthall
from tests.telemetry.test_metrics import scrape
from tests.telemetry.test_traces import new_trace


def lines_of(cluster, name):
    return [json.loads(line) for line in cluster.log(name).splitlines()]


def line_for(text, *args, error=None, **extra):
    exc_info = error and (type(error), error, error.__traceback__)
    return json.loads(
        JsonLines().format(
            logging.makeLogRecord({"msg": text, "args": args, "levelname": "ERROR", "exc_info": exc_info, **extra})
        )
    )


async def test_a_failed_skill_is_logged_with_its_ids_and_without_its_input(cluster):
    (trace_id, _), headers = new_trace()
    reply = await cluster.client("default/watched").call("SendMessage", {"message": message("parse s3cret")}, headers)
    own, failure = (line for line in lines_of(cluster, "worker-1") if line.get("task_id") == reply["task"]["id"])
    assert (own["logger"], own["message"], own["tenant"], own["trace_id"]) == (
        "watched",
        "Weighing",
        "default",
        trace_id,
    )
    assert (failure["level"], failure["tenant"], failure["trace_id"]) == ("error", "default", trace_id)
    assert ", in parse\n" in failure["traceback"]
    assert "amount\n  Input should be a valid integer" in failure["traceback"]
    assert "s3cret" not in cluster.log()


@pytest.mark.parametrize("server", ["uvicorn", "daphne"])
async def test_an_error_in_a_view_is_a_json_line_on_either_server(cluster, server):
    name = "web-1" if server == "uvicorn" else cluster.add("web", "--server", server)
    cluster.sql("ALTER TABLE tenants_tenant RENAME name TO hidden")
    try:
        assert httpx.get(f"{cluster.urls[name]}/keys/acme/jwks.json", trust_env=False, timeout=60).status_code == 500
    finally:
        cluster.sql("ALTER TABLE tenants_tenant RENAME hidden TO name")
        if server == "daphne":
            cluster.terminate(name)
    assert any("ProgrammingError" in line.get("traceback", "") for line in lines_of(cluster, name))


async def test_an_outage_takes_a_few_lines(cluster):
    await cluster.client().send("hello")
    roles = ["web-1", "worker-1", "sweeper-1", "webhooks-1", "grpc-1"]
    before = {name: len(lines_of(cluster, name)) for name in roles}
    cluster.kill("valkey")
    assert "agenthall_redis_up 0.0" in scrape(cluster.url).text
    cluster.terminate("postgres")
    assert [scrape(cluster.url).status_code for _ in range(2)] == [503, 503]
    await eventually(
        lambda: "psycopg.pool" in {line["logger"] for line in lines_of(cluster, "sweeper-1")[before["sweeper-1"] :]}
    )
    await asyncio.sleep(1)
    cluster.revive("postgres")
    cluster.revive("valkey")
    said = {name: lines_of(cluster, name)[before[name] :] for name in roles}
    counts = Counter((name, line["logger"]) for name, lines in said.items() for line in lines)
    assert counts["sweeper-1", "psycopg.pool"] == 1
    assert max(counts.values()) <= 2, said
    assert not [line for lines in said.values() for line in lines if "traceback" in line]


def test_an_error_keeps_its_subject_until_it_is_logged():
    with pytest.raises(KeyError) as raised, About(Subject("acme", task="7")):
        raise KeyError
    line = line_for("Failed", error=raised.value)
    assert (line["tenant"], line["task_id"], "tenant" in line_for("Next")) == ("acme", "7", False)


def test_the_row_that_postgresql_quotes_is_left_out(hall):
    with pytest.raises(psycopg.IntegrityError) as raised:
        hall.sql("INSERT INTO tenants_tenant (slug) VALUES (%s)", "s3" + "cret")
    assert "s3cret" in str(raised.value)
    traceback = line_for("Failed", error=raised.value)["traceback"]
    assert "violates not-null constraint" in traceback
    assert "s3cret" not in traceback


def test_a_path_is_logged_as_its_route():
    request = RequestFactory().get("/accounts/password/reset/key/1-s3cret/")
    request.resolver_match = resolve(request.path)
    said = line_for("Internal Server Error: %s", request.path, request=request)["message"]
    assert "/accounts/password/reset/key/" in said
    assert "s3cret" not in said


@pytest.mark.parametrize("name", ["AGENTHALL_LOG_FORMAT", "AGENTHALL_LOG_LEVEL", "OTEL_TRACES_EXPORTER"])
def test_a_wrong_value_is_named(name):
    assert f"{name} takes one of " in run_agenthall("check", env={name: "loud"}).stderr
