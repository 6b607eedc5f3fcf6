"""An outside agent on the official a2a-sdk, which knows nothing of Agenthall. Run it with a port number."""

import sys

import uvicorn
from a2a.helpers.proto_helpers import new_task_from_user_message
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCard, Part
from starlette.applications import Starlette

RATES = {"car": 0.30, "bicycle": 0.05}


class Mileage(AgentExecutor):
    async def execute(self, context, event_queue):
        task = TaskUpdater(event_queue, context.task_id, context.context_id)
        if context.current_task is None:
            await event_queue.enqueue_event(new_task_from_user_message(context.message))
        await task.start_work()
        rate = RATES.get(context.get_user_input().strip().lower())
        if context.current_task is None or rate is None:
            await task.requires_input(task.new_agent_message([Part(text="By car or by bicycle?")]))
            return
        kilometres = int(context.current_task.history[0].parts[0].text)
        await task.add_artifact([Part(text=f"{kilometres * rate:.2f}")], name="allowance")
        await task.complete()

    async def cancel(self, context, event_queue):
        await TaskUpdater(event_queue, context.task_id, context.context_id).cancel()


def create_app(url):
    card = AgentCard(
        name="Mileage",
        description="Works out the allowance for a journey.",
        version="1.0.0",
        supported_interfaces=[{"url": url, "protocol_binding": "JSONRPC", "protocol_version": "1.0"}],
        capabilities={"streaming": True},
        default_input_modes=["text/plain"],
        default_output_modes=["text/plain"],
        skills=[{"id": "allowance", "name": "Allowance", "description": "Takes kilometres.", "tags": ["travel"]}],
    )
    handler = DefaultRequestHandler(Mileage(), InMemoryTaskStore(), card)
    return Starlette(routes=[*create_agent_card_routes(card), *create_jsonrpc_routes(handler, "/")])


if __name__ == "__main__":
    port = int(sys.argv[1])
    uvicorn.run(create_app(f"http://127.0.0.1:{port}/"), port=port, log_level="warning")
