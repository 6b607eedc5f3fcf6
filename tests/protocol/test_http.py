"""What is on the wire: versions, addresses, ProtoJSON's leniency and the limits."""

import asyncio
import json
from urllib.parse import urlsplit

import pytest

from tests.harness import Client, RpcError, artifact_text, message


def old_message(text):
    return {"kind": "message", "messageId": text, "role": "user", "parts": [{"kind": "text", "text": text}]}


@pytest.fixture
def old(plain):
    client = Client(plain.url, headers=plain.headers)
    del client.headers["A2A-Version"]
    return client


@pytest.fixture(params=["JSONRPC", "HTTP+JSON"])
def post(request, plain, http):
    """Sends a SendMessageRequest, given as JSON text. Returns the result or the error."""

    async def post(text):
        if request.param == "HTTP+JSON":
            return (await http.post(f"{plain.url}/message:send", headers=plain.headers, content=text)).json()
        envelope = f'{{"jsonrpc":"2.0","id":1,"method":"SendMessage","params":{text}}}'
        reply = (await http.post(plain.url, headers=plain.headers, content=envelope)).json()
        return reply.get("result", reply)

    return post


async def test_no_version_means_0_3_which_blocks_unless_told_not_to(old):
    task = await old.call("message/send", {"message": old_message("hello")})
    assert (task["kind"], task["status"]["state"], task["history"][0]["role"]) == ("task", "completed", "user")
    assert task["artifacts"][0]["parts"] == [{"kind": "text", "text": "hello"}]
    task = await old.call("message/send", {"message": old_message("later"), "configuration": {"blocking": False}})
    assert task["status"]["state"] == "submitted"


@pytest.mark.parametrize(("text", "ending"), [("hello", "completed"), ("ask", "input-required")])
async def test_0_3_marks_the_event_that_ends_a_stream(old, text, ending):
    async with old.events("message/stream", {"message": old_message(text)}) as events:
        updates = [event async for event in events if event["kind"] == "status-update"]
    assert [(each["status"]["state"], each["final"]) for each in updates] == [("working", False), (ending, True)]


async def test_0_3_lists_and_deletes_push_configs(old, hall):
    config = {"id": "hook", "url": f"{hall.url}/healthz"}
    params = {"message": old_message("ask"), "configuration": {"pushNotificationConfig": config}}
    ids = {"id": (await old.call("message/send", params))["id"], "pushNotificationConfigId": "hook"}
    (listed,) = await old.call("tasks/pushNotificationConfig/list", ids)
    assert (listed["taskId"], listed["pushNotificationConfig"]["url"]) == (ids["id"], config["url"])
    assert await old.call("tasks/pushNotificationConfig/get", {"id": ids["id"]}) == listed
    assert await old.call("tasks/pushNotificationConfig/delete", ids) is None
    assert await old.call("tasks/pushNotificationConfig/list", ids) == []


@pytest.mark.parametrize(
    ("method", "version", "wanted"),
    [("ListTasks", "7.0", "1.0"), ("ListTasks", "", "1.0"), ("ListTasks", "0.3", "1.0"), ("tasks/get", "1.0", "0.3")],
)
async def test_a_wrong_version_is_told_which_header_to_send(old, method, version, wanted):
    with pytest.raises(RpcError, match=f"`A2A-Version: {wanted}`") as caught:
        await old.call(method, {}, {"A2A-Version": version} if version else {})
    assert caught.value.code == -32009


async def test_http_json_takes_its_version_from_a_header_or_the_query(old, http):
    async def get(**options):
        return await http.get(f"{old.url}/tasks", headers=old.headers | options.pop("headers", {}), **options)

    for headers in ({}, {"A2A-Version": "7.0"}):
        error = (await get(headers=headers)).json()["error"]
        assert (error["code"], error["details"][0]["reason"]) == (400, "VERSION_NOT_SUPPORTED")
    assert (await get(params={"A2A-Version": "1.0"})).status_code == 200
    assert (await get(headers={"A2A-Version": "1.0.1"})).status_code == 200


@pytest.mark.parametrize("slash", ["", "/"])
@pytest.mark.parametrize("media_type", ["application/json", "application/a2a+json; charset=utf-8"])
async def test_addresses_answer_directly_however_they_are_spelled(plain, http, slash, media_type):
    headers = plain.headers | {"Content-Type": media_type}
    assert artifact_text(await Client(plain.url + slash, headers=headers).send("hello")) == "hello"
    response = await http.post(f"{plain.url}/message:send{slash}", headers=headers, json={"message": message("ask")})
    assert response.headers["Content-Type"] == "application/a2a+json"
    for method in ("GET", "POST"):
        url = f"{plain.url}/tasks/{response.json()['task']['id']}:subscribe{slash}"
        async with http.stream(method, url, headers=headers) as stream:
            assert (stream.status_code, stream.headers["Content-Type"]) == (200, "text/event-stream")


async def test_another_content_type_is_forgiven_only_for_json_from_outside_a_browser(old, http):
    async def post(body, **headers):
        response = await http.post(
            old.url, headers={**old.headers, "Content-Type": "text/plain", **headers}, content=body
        )
        return response.json()

    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "message/send", "params": {"message": old_message("hi")}})
    assert (await post(body))["result"]["kind"] == "task"
    assert (await post(body, Origin="https://other.example"))["error"]["code"] == -32005
    assert (await post("hi"))["error"]["code"] == -32005


async def test_unknown_addresses_and_methods_get_json_errors(plain, http, hall):
    for url in (f"{plain.url}/nothing", f"{hall.url}/a2a/acme/nobody/tasks", f"{hall.url}/a2a/acme"):
        assert (await http.get(url, headers=plain.headers)).json()["error"]["code"] == 404
    response = await http.put(f"{plain.url}/tasks", headers=plain.headers)
    assert (response.status_code, response.headers["Allow"]) == (405, "GET")


@pytest.mark.parametrize(
    ("body", "code"),
    [
        ("", -32700),
        ("{", -32700),
        ("[]", -32600),
        ('{"id":1}', -32600),
        ('{"jsonrpc":"2.0","id":1,"method":"Dance"}', -32601),
    ],
)
async def test_json_rpc_names_a_broken_envelope(plain, http, body, code):
    assert (await http.post(plain.url, headers=plain.headers, content=body)).json()["error"]["code"] == code


async def test_numbers_keep_their_exact_value_and_kind(post):
    values = {"n": 3, "big": 9007199254740993, "huge": 10**30, "x": 1.5, "whole": 2.0}
    task = (await post(json.dumps({"message": message([{"data": values, "metadata": values}])})))["task"]
    assert repr(task["artifacts"][0]["parts"]) == repr([{"data": values, "metadata": values}])


async def test_whatever_protojson_allows_is_accepted(post, plain):
    task = await plain.send("ask")
    parts = [{"raw": "-_8", "media_type": "image/png", "future": 1}, {"data": None}]
    request = {"message": {"message_id": "m", "task_id": task["id"], "role": 1, "parts": parts, "contextId": None}}
    done = (await post(json.dumps(request | {"future": {}, "configuration": {"history_length": "1"}})))["task"]
    assert done["artifacts"][0]["parts"] == [{"raw": "+/8=", "mediaType": "image/png"}, {"data": None}]
    assert (done["id"], len(done["history"])) == (task["id"], 1)


async def test_a_lone_surrogate_is_bad_input(post):
    assert "Invalid JSON" in (await post(json.dumps({"message": message("\ud800")})))["error"]["message"]


@pytest.mark.parametrize("depth", [90, 101, 100_000])
async def test_json_is_at_most_100_deep(post, depth):
    reply = await post(json.dumps({"message": message([{"data": "X"}])}).replace('"X"', "[" * depth + "]" * depth))
    if depth < 100:
        assert reply["task"]["status"]["state"] == "TASK_STATE_COMPLETED"
    else:
        assert "at most 100 deep" in reply["error"]["message"]


@pytest.mark.parametrize("path", ["", "/message:send"])
async def test_an_oversized_request_is_refused_before_it_is_sent(plain, path):
    url = urlsplit(plain.url + path)
    reader, writer = await asyncio.open_connection(url.hostname, url.port)
    headers = plain.headers | {"Host": url.netloc, "Content-Length": 32 * 2**20 + 1}
    writer.write(
        "".join([f"POST {url.path} HTTP/1.1\r\n", *(f"{k}: {v}\r\n" for k, v in headers.items()), "\r\n"]).encode()
    )
    assert (await reader.readuntil(b"at most 32 MiB")).startswith(b"HTTP/1.1 413")
    writer.close()


async def test_an_oversized_request_of_unstated_length_is_refused(plain, http):
    async def body():
        for _ in range(33):
            yield b" " * 2**20

    assert (await http.post(plain.url, headers=plain.headers, content=body())).status_code == 413
