"""The official ACP SDK's client on a real `hostler acp`, for synchronous tests."""

import asyncio
import sys
from contextlib import AsyncExitStack

import acp
import psutil
import pytest
from acp import schema
from hostler.testing import clean_env
from hostler.testing.processes import expect_gone
from hostler.testing.waiting import PATIENCE_SECONDS

SHAPES = {
    "initialize": schema.InitializeResponse,
    "session/new": schema.NewSessionResponse,
    "session/load": schema.LoadSessionResponse,
    "session/resume": schema.ResumeSessionResponse,
    "session/list": schema.ListSessionsResponse,
    "session/prompt": schema.PromptResponse,
    "session/set_config_option": schema.SetSessionConfigOptionResponse,
    "session/set_mode": schema.SetSessionModeResponse,
    "session/close": schema.CloseSessionResponse,
    "session/delete": schema.DeleteSessionResponse,
    "session/update": schema.SessionNotification,
    "session/request_permission": schema.RequestPermissionRequest,
    "elicitation/create": schema.CreateFormSessionElicitationRequest,
    "$/cancel_request": schema.CancelRequestNotification,
}


def check_shape(method, value):
    """The SDK replaces or drops much of what is wrong, so all that was sent must come back out of its model."""
    model = SHAPES[method].model_validate(value)
    assert model.model_dump(mode="json", by_alias=True, exclude_unset=True) == value


class AcpClient:
    """`decision` is the name of the option that it picks, None to dismiss, or "wait" to leave the request open."""

    def __init__(self, user_home, *arguments, env=None):
        self.decision = "Allow"
        self.form_reply = None
        self.received = []
        self._methods = {}
        self._runner = asyncio.Runner()
        self._stack = AsyncExitStack()
        process = acp.spawn_agent_process(
            self,
            *(sys.executable, "-m", "hostler", "acp", *arguments),
            env=clean_env(user_home) | (env or {}),
            cwd=user_home,
            transport_kwargs={"stderr": None},
            use_unstable_protocol=True,  # This SDK is older than the release of ACP that made elicitation stable.
            observers=[self._observe],
        )
        self.agent, self.process = self.run(self._stack.enter_async_context(process))

    def run(self, awaitable):
        return self._runner.run(asyncio.wait_for(awaitable, PATIENCE_SECONDS))

    def start(self, coroutine):
        return self._runner.get_loop().create_task(coroutine)

    def error(self, awaitable):
        with pytest.raises(acp.RequestError) as raised:
            self.run(awaitable)
        return raised.value

    def wait(self, check):
        async def poll():
            while not (found := check()):
                await asyncio.sleep(0.01)
            return found

        return self.run(poll())

    def new(self, workspace, **params):
        return self.run(self.agent.new_session(cwd=str(workspace), **params)).session_id

    def prompting(self, session_id, *blocks):
        prompt = [schema.TextContentBlock(text=block) if isinstance(block, str) else block for block in blocks]
        return self.agent.prompt(session_id=session_id, prompt=prompt)

    def ask(self, session_id, *blocks):
        """The text of a turn that ends well."""
        start = len(self.updates("agent_message_chunk"))
        assert self.run(self.prompting(session_id, *blocks)).stop_reason == "end_turn"
        return text_of(self.updates("agent_message_chunk")[start:])

    def sent(self, method):
        return [message["params"] for message in self.received if message.get("method") == method]

    def updates(self, *kinds):
        updates = [params["update"] for params in self.sent("session/update")]
        return [update for update in updates if update["sessionUpdate"] in kinds]

    def close(self):
        descendants = psutil.Process(self.process.pid).children(True) if self.process.returncode is None else []
        with self._runner:
            self.process.stdin.close()
            code = self.run(self.process.wait())
            self.run(self._stack.aclose())
        assert code == 0
        expect_gone(descendants)
        for message in self.received:
            if "method" in message:
                check_shape(message["method"], message["params"])
            elif "result" in message:
                check_shape(self._methods[message["id"]], message["result"])

    def _observe(self, event):
        if event.direction == "incoming":
            self.received.append(event.message)
        elif "id" in event.message and "method" in event.message:
            self._methods[event.message["id"]] = event.message["method"]

    async def session_update(self, **params):
        pass

    async def create_elicitation(self, **params):
        return self.form_reply

    async def request_permission(self, options, **params):
        if self.decision == "wait":
            await asyncio.Event().wait()
        if self.decision is None:
            return schema.RequestPermissionResponse(outcome=schema.DeniedOutcome(outcome="cancelled"))
        [option] = [option for option in options if option.name == self.decision]
        return schema.RequestPermissionResponse(
            outcome=schema.AllowedOutcome(outcome="selected", option_id=option.option_id)
        )


def text_of(chunks):
    return "".join(chunk["content"].get("text", "") for chunk in chunks)
