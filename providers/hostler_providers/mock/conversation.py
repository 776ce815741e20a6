"""Plays the mock's scenarios."""

import re
import time
from collections import deque

import trio
from hostler import protocol as p
from hostler.sdk import Ask, Conversation, Delivered, Host, Launch, Prompt, ProviderError

from .app_tools import call_app_tool
from .config import MockConfig
from .tour import tour

_USD_PER_TOKEN = 1e-6


class MockConversation(Conversation):
    reports_delivery = True

    def __init__(self, launch: Launch[MockConfig], host: Host) -> None:
        self._launch = launch
        self._host = host
        self._unanswered: deque[Prompt] | None = None

    async def run(self, prompt: Prompt) -> None:
        self._unanswered = deque()
        try:
            await self._play(prompt)
            while self._unanswered:
                steer = self._unanswered.popleft()
                self._host.emit(Delivered(steer))
                await self._echo(steer)
        finally:
            self._unanswered = None

    async def steer(self, prompt: Prompt) -> bool:
        if self._unanswered is not None:
            self._unanswered.append(prompt)
        return self._unanswered is not None

    async def _play(self, prompt: Prompt) -> None:
        match self._launch.config.scenario:
            case "approval":
                ask = Ask("command", "Run `touch mock.txt`?", command="touch mock.txt", shell="bash")
                answer = await self._host.ask(ask)
                await self._reply(prompt, "allowed" if answer.decision == "allow" else "denied")
            case "rate_limit":
                raise ProviderError("rate_limit", "The mock's quota is used up.", resets_at=time.time() + 3600)
            case "tour":
                await self._reply(prompt, await tour(self._host, self._launch, self._stream))
            case _:
                calls = self._launch.config.tool_calls or ()
                outputs = [await call_app_tool(call, self._launch, self._host) for call in calls]
                await self._echo(prompt, "\n".join(outputs))

    async def _echo(self, prompt: Prompt, tool_output: str = "") -> None:
        await self._reply(prompt, self._launch.config.answer or tool_output or f"echo: {prompt.text}")

    async def _reply(self, prompt: Prompt, text: str) -> None:
        await self._stream(p.MessageDelta, text)
        read, written = len(prompt.joined.split()), len(text.split())
        self._host.emit(
            p.MessageCompleted(item_id="text", text=text),
            p.Usage(input_tokens=read, output_tokens=written, cost_usd=(read + written) * _USD_PER_TOKEN),
        )

    async def _stream(self, delta: type[p.MessageDelta | p.ReasoningDelta], text: str) -> None:
        for word in re.finditer(r"\S+\s*", text):
            await trio.sleep((self._launch.config.delay_ms or 0) / 1000)
            self._host.emit(delta(item_id="text", text=word[0]))
