"""A web service in which an agent answers questions about orders, with the service's own function as its tool.

Usage: pip install fastapi uvicorn, then PROVIDER=codex uvicorn service:app
"""

import os
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI, HTTPException
from hostler.client import Client, TurnFailed, connect
from pydantic import BaseModel

ORDERS = {"A1": "held at customs since Monday", "B2": "delivered"}


class Question(BaseModel):
    text: str


class Report(BaseModel):
    order_id: str
    late: bool
    reason: str


async def order_status(order_id: str) -> str:
    """Where an order is now."""
    return ORDERS.get(order_id, "There is no such order.")


@asynccontextmanager
async def lifespan(app: FastAPI) -> AsyncIterator[None]:
    # One server runs every request's session. The agent needs no files, so its workspace is an empty folder.
    with tempfile.TemporaryDirectory() as app.state.workspace:
        async with connect() as app.state.client:
            yield


app = FastAPI(lifespan=lifespan)


@app.post("/ask")
async def ask(question: Question) -> Report:
    client: Client = app.state.client
    session = await client.spawn(
        provider=os.environ.get("PROVIDER", "codex"),
        workspace=app.state.workspace,
        tools=[order_status],
        permissions={"mode": "read_only"},
        limits={"seconds": 120, "tool_calls": 20},
    )
    try:
        # Text that starts with `/` could be a command to the CLI, so the user's text never comes first.
        return (await session.run(f"A customer asks: {question.text}", output=Report)).output
    except TurnFailed as failure:
        raise HTTPException(502, f"The agent failed: {failure.kind}") from failure
    finally:
        await client.session_delete(session_id=session.id)
