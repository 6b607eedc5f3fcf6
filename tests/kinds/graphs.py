"""Stock LangGraph graphs. Only the last lines know of Agenthall."""

import asyncio
from pathlib import Path
from typing import TypedDict

from langchain_core.language_models import GenericFakeChatModel
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import interrupt

from agenthall.langgraph import graph_agent


def book(state: MessagesState):
    if state["messages"][-1].text == "fail":
        raise RuntimeError("The node failed")
    return {"messages": [("user", interrupt("Which city?"))]} if state["messages"][-1].text == "book" else {}


async def reply(state: MessagesState):
    heard = ", ".join(message.text for message in state["messages"] if message.type == "human")
    return {"messages": [await GenericFakeChatModel(messages=iter([f"You said {heard}"])).ainvoke(state["messages"])]}


class Order(TypedDict):
    log: str
    amount: int
    approved: bool


def note(state, line):
    with Path(state["log"]).open("a") as log:
        log.write(f"{line}\n")


def review(state: Order):
    return {"approved": interrupt({"question": "Pay?", "amount": state["amount"]})}


async def settle(state: Order):
    note(state, "settle")
    if Path(state["log"]).read_text().count("settle") == 1:
        await asyncio.sleep(300)


def chain(state, *nodes, **options):
    builder = StateGraph(state).add_sequence(nodes)
    return builder.add_edge(START, next(iter(builder.nodes))).compile(**options)


chat = chain(MessagesState, book, reply, checkpointer=InMemorySaver())
payment = chain(
    Order, ("check", lambda state: note(state, "check")), review, ("pay", lambda state: note(state, "pay")), settle
)

chat_agent = graph_agent("chat", chat, stream_from=["reply"])
payment_agent = graph_agent("payment", payment, approvals={"review": None})
