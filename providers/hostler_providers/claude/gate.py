"""Decides whether a tool call may run.

Claude gives two chances. The `PreToolUse` hook comes first, and nothing overrules its denial, so under `must_ask` the
host is asked there. `can_use_tool` comes after the user's own hooks and rules. The host is then asked only about a call
that it has not allowed yet, such as one that a hook has rewritten.
"""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import trio
from hostler import protocol as p
from hostler.sdk import Answer, Host, Launch, all_inside

from . import approvals
from .config import ClaudeConfig
from .control import HookInput, Request
from .disk import plans_dir
from .frames import Json
from .tools import Call
from .translate import Translator

_ALLOW = Answer("allow")
_FOR_THE_USER = ("AskUserQuestion", "ExitPlanMode")


class Gate:
    def __init__(self, launch: Launch[ClaudeConfig], host: Host, translator: Translator) -> None:
        self._launch, self._host, self._translator = launch, host, translator
        self._passed: dict[str, HookInput] = {}
        """The calls that the hook has let through and that have not ended."""

    async def before_tool(self, hook: HookInput) -> Json:
        answer = _ALLOW
        if self._launch.must_ask and hook.tool_name not in _FOR_THE_USER:
            call = Call(hook.tool_name, hook.tool_input, self._translator.servers)
            answer = await self._decide(call, Request(tool_use_id=hook.tool_use_id, agent_id=hook.agent_id), hook.cwd)
        if answer.decision == "allow":
            self._passed[hook.tool_use_id] = hook
        return approvals.hook_reply(answer)

    async def can_use_tool(self, request: Request) -> Json:
        call = Call(request.tool_name, request.input, self._translator.servers)
        hook = self._passed.get(request.tool_use_id, HookInput())
        is_unchanged = (hook.tool_name, hook.tool_input) == (call.name, call.arguments)
        if self._launch.must_ask and is_unchanged and call.name not in _FOR_THE_USER:
            return approvals.tool_reply(call, _ALLOW)
        return approvals.tool_reply(call, await self._decide(call, request, hook.cwd))

    def forget(self, tool_use_id: str) -> None:
        self._passed.pop(tool_use_id, None)

    async def _decide(self, call: Call, request: Request, cwd: str) -> Answer:
        answer = self._own_answer(call, request) or await self._ask(call, request, cwd)
        if answer.decision == "deny":
            self._translator.denied.add(request.tool_use_id)
        return answer

    def _own_answer(self, call: Call, request: Request) -> Answer | None:
        launch = self._launch
        if call.kind == "edit" and self._translator.permission_mode == "plan":
            # Claude turns plan mode's ban into a question, for the memory too.
            paths = [str(launch.workspace / path) for path in call.paths() or [""]]
            if launch.must_ask and all_inside(paths, [plans_dir(launch)]):
                return _ALLOW
            if not all_inside(paths, [launch.context.memory_dir]):
                return approvals.PLAN_MODE_DENIAL
            if request.decision_reason_type == "mode" and not launch.must_ask:
                return _ALLOW
        if launch.must_ask:
            return _ALLOW if call.is_bookkeeping else None
        return _ALLOW if call.server == p.APP_SERVER and launch.app_tools else None

    async def _ask(self, call: Call, request: Request, cwd: str) -> Answer:
        launch, change = self._launch, None
        if call.kind == "edit":
            with suppress(OSError, ValueError):
                change = await trio.to_thread.run_sync(
                    lambda: call.change(launch.text_before_edit(launch.workspace / call.subject)),
                    abandon_on_cancel=True,
                )
        ask = approvals.tool_ask(call, request, change, cwd if cwd and Path(cwd) != launch.workspace else None)
        if ask.server == p.APP_SERVER and p.APP_SERVER not in launch.mcp_servers:
            # A server in Claude's own settings must not pass for the app, whose tools need no approval.
            ask = replace(ask, server=f"claude:{ask.server}")
        return await self._host.ask(ask)
