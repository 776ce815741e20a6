import os

import trio
from hostler import protocol as p
from hostler.client import connect


async def main() -> None:
    async with connect() as client:
        config = p.AgentConfig(workspace=os.getcwd(), provider="mock")  # Or "codex", "claude", ...
        session_id = (await client.session_spawn(config=config)).session.session_id
        await client.turn_start(session_id=session_id, input=[p.TextInput(text="hello there")])
        async for notification in client.notifications:
            match notification:
                case p.SessionEvent(event=p.MessageDelta(text=text)):
                    print(text, end="", flush=True)
                case p.SessionEvent(event=p.ApprovalRequested(approval_id=approval_id)):
                    await client.approval_respond(session_id=session_id, approval_id=approval_id, decision="deny")
                case p.SessionEvent(event=p.TurnCompleted()):
                    break


trio.run(main)
