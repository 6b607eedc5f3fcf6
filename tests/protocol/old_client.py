"""Runs in an environment with a2a-sdk 0.3, and makes calls with that client on behalf of the tests.

A connection carries one call: a line of JSON comes in, and a line goes out for each result.
"""

import asyncio
import json
import sys

import httpx
from a2a import types
from a2a.client import A2ACardResolver
from a2a.client.errors import A2AClientHTTPError, A2AClientJSONRPCError
from a2a.client.transports import JsonRpcTransport

PARAMS = {
    "send_message": types.MessageSendParams,
    "send_message_streaming": types.MessageSendParams,
    "get_task": types.TaskQueryParams,
    "cancel_task": types.TaskIdParams,
    "resubscribe": types.TaskIdParams,
    "set_task_callback": types.TaskPushNotificationConfig,
    "get_task_callback": types.GetTaskPushNotificationConfigParams,
}
connections = httpx.AsyncHTTPTransport()


async def results(url, headers, method, params):
    http = httpx.AsyncClient(transport=connections, headers=headers, timeout=60, trust_env=False)
    card = await A2ACardResolver(http, url).get_agent_card()
    if method == "public_card":
        yield card
        return
    arguments = [PARAMS[method].model_validate(params)] if method in PARAMS else []
    outcome = getattr(JsonRpcTransport(http, card), method)(*arguments)
    if hasattr(outcome, "__aiter__"):
        async for event in outcome:
            yield event
    else:
        yield await outcome


async def relay(call, writer):
    def write(**fields):
        writer.write(json.dumps(fields).encode() + b"\n")

    try:
        async for result in results(**call):
            write(result=result.model_dump(mode="json", exclude_none=True))
    except A2AClientJSONRPCError as error:
        write(error=[error.error.code, error.error.message])
    except A2AClientHTTPError as error:
        write(error=[error.status_code, error.message])
    except Exception as error:
        write(error=[None, repr(error)])
    finally:
        writer.close()


async def serve(reader, writer):
    relaying = asyncio.create_task(relay(json.loads(await reader.readline()), writer))
    await reader.read()
    relaying.cancel()


async def main():
    async with await asyncio.start_server(serve, "127.0.0.1", 0, limit=2**26) as server:
        print(server.sockets[0].getsockname()[1], flush=True)
        await asyncio.to_thread(sys.stdin.read)


asyncio.run(main())
