import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.delivery.receivers import receiving, send
from tests.harness import eventually


def scrape(url, authorization="Bearer for-prometheus"):
    headers = {"Host": "10.0.0.7:8000"} | ({"Authorization": authorization} if authorization else {})
    return httpx.get(f"{url}/metrics", headers=headers, trust_env=False, timeout=60)


def value(url, name, **labels):
    """The sum of the tenant globex's samples that have these labels."""
    families = text_string_to_metric_families(scrape(url).raise_for_status().text)
    samples = [sample for family in families for sample in family.samples if sample.name == f"agenthall_{name}"]
    wanted = labels if "operation" in labels else {"tenant": "globex", **labels}
    return sum(sample.value for sample in samples if wanted.items() <= sample.labels.items())


async def reaches(url, name, expected, **labels):
    await eventually(lambda: value(url, name, **labels) == expected, 60)


@pytest.mark.parametrize("authorization", ["", "Bearer", "Bearer wrong", "Basic for-prometheus"])
def test_metrics_are_not_public(cluster, authorization):
    refusal = scrape(cluster.url, authorization)
    assert (refusal.status_code, "agenthall_" in refusal.text) == (401, False)


def test_up_leaves_a_token_to_scrape_with(hall):
    assert hall.data.metrics_token.stat().st_mode & 0o777 == 0o600
    assert "agenthall_redis_up 1.0" in scrape(hall.url, f"Bearer {hall.data.metrics_token.read_text()}").text


async def test_every_web_process_tells_of_the_whole_installation(cluster):
    other = cluster.add("web")
    urls = cluster.url, cluster.urls[other]
    clients = [cluster.client("globex/probe", url=url) for url in urls]
    await clients[0].send("hello")
    await clients[1].send("fail")
    await clients[1].send("ask")
    await clients[1].call("ListTasks")
    for url in urls:
        await reaches(url, "tasks_accepted_total", 3)
        await reaches(url, "task_duration_seconds_count", 2)
        await reaches(url, "queue_wait_seconds_bucket", 3, le="+Inf")
        assert [value(url, "tasks_ended_total", state=state) for state in ("completed", "failed")] == [1, 1]
        assert value(url, "open_tasks") == value(url, "open_tasks", phase="paused", state="input_required") == 1
    await clients[1].call("ListTasks")
    cluster.terminate(other)  # it sends its last counts as it goes
    assert value(cluster.url, "request_duration_seconds_count", operation="ListTasks", outcome="ok") >= 2


async def test_a_dead_worker_shows_as_a_lost_lease_and_an_ageing_queue(cluster):
    client, url = cluster.client("globex/probe"), cluster.url
    task = await client.send("sleep 600", wait=False)
    await reaches(url, "open_tasks", 1, phase="running")
    assert value(url, "queue_age_seconds") == value(url, "lease_losses_total") == 0
    cluster.kill("worker-1")
    await reaches(url, "lease_losses_total", 1)
    assert value(url, "open_tasks", phase="queued") == 1
    assert value(url, "queue_age_seconds") > 1
    await client.cancel(task["id"])
    assert value(url, "queue_age_seconds") == 0
    cluster.revive("worker-1")


async def test_the_webhook_backlog(cluster):
    async with receiving() as receiver:
        receiver.status = 503
        await send(cluster.client("globex/probe"), "hello", receiver.url, wait=True)
        await reaches(cluster.url, "webhook_backlog", 1, status="retrying")
        receiver.status = 200
        await reaches(cluster.url, "webhook_backlog", 0)
    await reaches(cluster.url, "webhook_attempts_total", len(receiver.accepted), outcome="delivered")
    assert value(cluster.url, "webhook_attempts_total") == len(receiver.requests) > len(receiver.accepted)
