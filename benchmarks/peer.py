"""The peer: the probe's behaviour on the official a2a-sdk, written as its documentation suggests."""

import asyncio
import os
from contextlib import asynccontextmanager

import httpx
from a2a.helpers.proto_helpers import new_task_from_user_message
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_jsonrpc_routes
from a2a.server.tasks import (
    BasePushNotificationSender,
    DatabasePushNotificationConfigStore,
    DatabaseTaskStore,
    InMemoryPushNotificationConfigStore,
    InMemoryTaskStore,
    TaskUpdater,
)
from a2a.types import AgentCard, Part
from sqlalchemy import URL
from sqlalchemy.ext.asyncio import create_async_engine
from starlette.applications import Starlette


class Probe(AgentExecutor):
    async def execute(self, context, event_queue):
        if context.current_task is None:
            await event_queue.enqueue_event(new_task_from_user_message(context.message))
        task = TaskUpdater(event_queue, context.task_id, context.context_id)
        await task.start_work()
        command, _, number = context.get_user_input().partition(" ")
        if command == "ask":
            await task.requires_input(task.new_agent_message([Part(text="What should I echo?")]))
            return
        if command == "sleep":
            await asyncio.sleep(float(number))
        if command == "chunks":
            for n in range(int(number)):
                await task.add_artifact([Part(text=f"{n} ")], "result", append=n > 0, last_chunk=n + 1 == int(number))
        else:
            await task.add_artifact(list(context.message.parts))
        await task.complete()

    async def cancel(self, context, event_queue):
        await TaskUpdater(event_queue, context.task_id, context.context_id).cancel()


def create_app():
    if socket_folder := os.environ.get("PEER_DATABASE"):
        url = URL.create("postgresql+asyncpg", "agenthall", database="peer", query={"host": socket_folder})
        engine = create_async_engine(url, pool_size=20, max_overflow=0, pool_timeout=300)
        tasks, configs = DatabaseTaskStore(engine), DatabasePushNotificationConfigStore(engine)
    else:
        tasks, configs = InMemoryTaskStore(), InMemoryPushNotificationConfigStore()

    @asynccontextmanager
    async def lifespan(app):
        if socket_folder:
            await tasks.initialize()
            await configs.initialize()
        yield

    card = AgentCard(
        name="probe",
        description="Echoes.",
        version="1",
        supported_interfaces=[{"url": "http://127.0.0.1/", "protocol_binding": "JSONRPC", "protocol_version": "1.0"}],
        capabilities={"streaming": True, "push_notifications": True},
        default_input_modes=["text/plain"],
        default_output_modes=["text/plain"],
        skills=[{"id": "probe", "name": "Probe", "description": "Echoes.", "tags": ["echo"]}],
    )
    sender = BasePushNotificationSender(httpx.AsyncClient(trust_env=False, timeout=60), configs)
    # Its sender looks for configs at every event, so only the webhook load pays for having one.
    plain = DefaultRequestHandler(Probe(), tasks, card)
    pushing = DefaultRequestHandler(Probe(), tasks, card, push_config_store=configs, push_sender=sender)
    routes = [*create_jsonrpc_routes(plain, "/probe"), *create_jsonrpc_routes(pushing, "/pushing")]
    return Starlette(routes=routes, lifespan=lifespan)
