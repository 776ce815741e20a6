"""A turn with most kinds of event. It leaves the workspace alone."""

import struct
import time
import zlib
from collections.abc import Awaitable, Callable

from hostler import protocol as p
from hostler.sdk import Ask, Host, Launch, file_change

from .config import MockConfig

_THOUGHT = "The greeting has a typo. I will run the tests, then fix it."
_BEFORE = 'def greet(name):\n    return f"Helo, {name}!"\n'
_AFTER = _BEFORE.replace("Helo", "Hello")
_OUTPUT = "FAILED test_greet.py::test_greet\n1 failed, 11 passed\n"


async def tour(
    host: Host,
    launch: Launch[MockConfig],
    stream: Callable[[type[p.MessageDelta | p.ReasoningDelta], str], Awaitable[None]],
) -> str:
    """Returns the closing message."""
    await stream(p.ReasoningDelta, _THOUGHT)
    changes = [file_change("greet.py", _BEFORE, _AFTER)]
    host.emit(
        p.ReasoningCompleted(item_id="text", text=_THOUGHT),
        _plan("in_progress", "pending"),
        p.ToolStarted(item_id="tests", kind="command", title="pytest -q", input={"command": "pytest -q"}),
    )
    run_tests = Ask("command", "Run `pytest -q`?", item_id="tests", command="pytest -q", shell="bash")
    if launch.must_ask and (await host.ask(run_tests)).decision != "allow":
        host.emit(p.ToolCompleted(item_id="tests", status="denied"))
    else:
        host.emit(
            p.ToolOutput(item_id="tests", text=_OUTPUT),
            p.ToolCompleted(item_id="tests", status="failed", output=_OUTPUT, exit_code=1),
        )
    host.emit(
        _plan("completed", "in_progress"),
        p.ToolStarted(item_id="fix", kind="edit", title="Edit greet.py", paths=["greet.py"]),
    )
    fix = Ask("edit", "Edit greet.py?", item_id="fix", changes=changes, paths=["greet.py"])
    allowed = (await host.ask(fix)).decision == "allow"
    image = launch.scratch / "tour.png"
    image.write_bytes(_gradient(160, 48))
    host.emit(
        p.ToolCompleted(
            item_id="fix", status="completed" if allowed else "denied", changes=changes if allowed else None
        ),
        _plan("completed", "completed" if allowed else "pending"),
        p.FileMade(path=str(image)),
        p.Notice(code="tour", message="This is the mock: no command ran and no file was changed."),
        p.ProviderEvent(provider="mock", payload={"type": "unheard_of", "detail": "a frame that no adapter knows"}),
        p.LimitsUpdated(
            context_used=24_000,
            context_window=200_000,
            quotas=[p.Quota(name="five_hour", used_percent=37, resets_at=p.timestamp(time.time() + 3600))],
        ),
    )
    return f"I {'fixed' if allowed else 'would fix'} the **typo** in `greet.py`:\n\n```python\n{_AFTER}```"


def _plan(tests: p.StepStatus, fix: p.StepStatus) -> p.PlanUpdated:
    return p.PlanUpdated(steps=[p.PlanStep(text="Run the tests", status=tests), p.PlanStep(text="Fix it", status=fix)])


def _gradient(width: int, height: int) -> bytes:
    def chunk(body: bytes) -> bytes:
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    row = b"\0" + b"".join(bytes((60 + x, 120, 220 - x)) for x in range(width))
    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(b"IDAT" + zlib.compress(row * height)) + chunk(b"IEND")
