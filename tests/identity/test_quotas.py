import asyncio
from contextlib import AsyncExitStack

import pytest
import redis
from django.conf import settings
from django.core.exceptions import PermissionDenied
from django.test import override_settings

from hall_platform.caching import FRESH_SECONDS
from hall_platform.callers.principals import Principal
from hall_platform.quotas import traffic
from hall_platform.quotas.actions import set_quota
from hall_platform.refusals import OverQuota
from hall_tasks.usage.models import DailyUsage
from hall_tasks.usage.rollup import roll_up
from tests.harness import RpcError, eventually, message


@pytest.fixture
def probing(team):
    team.publish("probe")
    return team


async def impose(*arguments, **limits):
    """Sets a quota, and waits until every process has forgotten the ones before."""
    set_quota(*arguments, **limits)
    await asyncio.sleep(FRESH_SECONDS + 1)


async def status_of(client, text="hello"):
    return (await client.post("SendMessage", {"message": message(text)})).status_code


async def test_a_callers_request_rate_is_refused_with_a_time_to_retry(probing):
    await impose(probing.owner, probing.tenant, probing.caller, requests_per_minute=3)
    responses = [await probing.client().post("ListTasks") for _ in range(4)]
    assert [response.status_code for response in responses] == [200, 200, 200, 429]
    assert 1 <= int(responses[-1].headers["Retry-After"]) <= 60
    assert "quota of 3 requests per minute" in responses[-1].text
    assert await status_of(probing.client(key=probing.add_caller("other")[1])) == 200


async def test_requests_and_streams_count_across_processes(probing):
    """This process is the second one."""
    await impose(None, probing.tenant, requests_per_minute=5, open_streams=1)
    who = probing.tenant.pk, Principal(probing.caller.pk)
    shared = redis.Redis.from_url(settings.REDIS_URL)
    with await traffic.open_stream(*who):
        await eventually(lambda: asyncio.to_thread(shared.exists, f"streams/{probing.tenant.pk}/None"))
        response = await probing.client().post("SendStreamingMessage", {"message": message("hello")})
        assert "1 open streams" in response.text
    for _ in range(4):
        await traffic.count_request(*who)
    await eventually(lambda: asyncio.to_thread(lambda: not shared.exists(f"streams/{probing.tenant.pk}/None")))
    await asyncio.sleep(2 * traffic.SHARE_SECONDS)
    assert (await probing.client().post("ListTasks")).status_code == 429


async def test_without_redis_work_goes_on_and_limits_hold(quiet_team, tmp_path):
    await impose(None, quiet_team.tenant, requests_per_minute=20)
    who = quiet_team.tenant.pk, Principal(quiet_team.caller.pk)
    traffic._connect.cache_clear()
    try:
        with override_settings(REDIS_URL=f"unix://{tmp_path}/absent"), await traffic.open_stream(*who):
            for _ in range(20):
                await traffic.count_request(*who)
            with pytest.raises(OverQuota):
                await traffic.count_request(*who)
    finally:
        traffic._connect.cache_clear()


async def test_a_closed_stream_frees_its_place(probing):
    await impose(None, probing.tenant, open_streams=2)
    client = probing.client()
    task = await client.send("ask")

    async def subscribing_works():
        try:
            async with client.subscribe(task["id"]):
                return True
        except RpcError as error:
            assert error.status == 429

    async with AsyncExitStack() as streams:
        for _ in range(2):
            await streams.enter_async_context(client.subscribe(task["id"]))
        assert not await subscribing_works()
        assert await status_of(client) == 200
    await eventually(subscribing_works)


async def test_open_tasks_hold_back_new_ones_only(probing):
    await impose(None, probing.tenant, open_tasks=3)
    client = probing.client()
    first = await client.send("ask", messageId="first")
    assert sorted(await asyncio.gather(*(status_of(client, "ask") for _ in range(8)))).count(200) in (1, 2)
    await status_of(client, "ask")  # in a burst, the last place may have been counted twice
    assert len((await client.call("ListTasks"))["tasks"]) == 3
    assert await status_of(client) == 429
    assert (await client.send("ask", messageId="first"))["id"] == first["id"]
    await client.send("an answer", taskId=first["id"])
    assert await status_of(client) == 200


async def test_usage_is_counted_and_stored_bytes_are_limited(probing):
    await impose(None, probing.tenant, stored_bytes=10_000)
    client = probing.client()
    for text in ("fail", "ask", "x" * 6000):
        await client.send(text)
    roll_up()
    with probing.scope():
        usage = DailyUsage.objects.get()
    assert (usage.tasks, usage.completed, usage.failed) == (3, 1, 1)
    assert 12_000 < usage.stored_bytes < 16_000

    async def refused():
        return await status_of(client) == 429

    await eventually(refused)


def test_only_an_operator_sets_a_tenants_quota(quiet_team):
    with pytest.raises(PermissionDenied):
        set_quota(quiet_team.owner, quiet_team.tenant, open_tasks=10**6)
