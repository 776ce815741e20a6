"""Feeds a translator the frames that record.py saved."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from hostler.rpc import RpcError
from hostler.sdk import ProviderError
from hostler_providers.acp.failures import failure
from hostler_providers.acp.frames import Envelope, PermissionRequest, PromptResult, read


def recorded(agent, scene=None):
    lines = (Path(__file__).parent / "frames" / f"{agent}.jsonl").read_text().splitlines()
    return [frame for name, frame in map(json.loads, lines) if scene in (None, name)]


def update(kind, /, **fields):
    return {"method": "session/update", "params": {"sessionId": "S", "update": {"sessionUpdate": kind, **fields}}}


@dataclass
class Replay:
    reports: list = field(default_factory=list)
    asks: list = field(default_factory=list)
    failed: ProviderError | None = None

    def of(self, kind):
        return [report for report in self.reports if isinstance(report, kind)]

    def one(self, kind):
        (report,) = self.of(kind)
        return report


def replay(translator, frames):
    """One turn, as the conversation would run it."""
    seen = Replay()
    translator.begin()
    for frame in frames:
        if frame.get("method") == "session/request_permission":
            reports, ask, _ = translator.permission(
                read(PermissionRequest, frame.get("params")).tool_call, "request", lambda path: None
            )
            seen.asks.append(ask)
        elif "result" in frame:
            reports, seen.failed = translator.end(read(PromptResult, frame["result"]))
        elif "error" in frame:
            reports, seen.failed = [], failure(RpcError(**frame["error"]))
        else:
            reports = translator.feed(read(Envelope, frame).method, frame)
        seen.reports += reports
    return seen
