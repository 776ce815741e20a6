"""Runs a prompt_toolkit application from trio. It needs asyncio, so it gets a thread."""

import sys
import threading
from contextlib import suppress
from typing import TypeVar

import trio
from prompt_toolkit import Application
from prompt_toolkit.key_binding import KeyPressEvent
from prompt_toolkit.output import Output, create_output

from hostler.platform.job_control import suspend

T = TypeVar("T")


class _Dismissed(Exception):
    pass


class _CtrlZ(Exception):
    pass


def on_ctrl_z(event: KeyPressEvent) -> None:
    """prompt_toolkit's own way takes the terminal again before the job has stopped, unless it has the main thread."""
    event.app.erase_when_done = True
    event.app.exit(exception=_CtrlZ)


def terminal_output() -> Output:
    output = create_output(sys.stderr)
    # A terminal's reply to this question would reach the shell if we ended first.
    output.enable_cpr = False  # type: ignore[attr-defined]
    return output


async def run_app(app: Application[T]) -> T:
    """When cancelled, it erases the application and gives the terminal back first."""
    erases = app.erase_when_done
    while True:
        app.erase_when_done = erases
        with suppress(_CtrlZ):
            return await _run_in_thread(app)
        with app.input.cooked_mode():
            suspend()


async def _run_in_thread(app: Application[T]) -> T:
    cancelled = threading.Event()
    ended = trio.Event()
    results: list[T] = []
    errors: list[BaseException] = []

    def end_if_cancelled() -> None:
        if cancelled.is_set() and app.is_running and not app.is_done:
            app.erase_when_done = True
            app.exit(exception=_Dismissed)

    def run() -> None:
        try:
            results.append(app.run(pre_run=end_if_cancelled, handle_sigint=False, set_exception_handler=False))
        except BaseException as error:
            errors.append(error)

    token = trio.lowlevel.current_trio_token()
    trio.lowlevel.start_thread_soon(run, lambda _: token.run_sync_soon(ended.set))
    try:
        await ended.wait()
    finally:
        cancelled.set()
        if loop := app.loop:
            with suppress(RuntimeError):  # The loop has just closed.
                loop.call_soon_threadsafe(end_if_cancelled)
        with trio.CancelScope(shield=True):
            await ended.wait()
    if errors:
        raise errors[0]
    return results[0]


def encodable(typed: str) -> str:
    """Bytes that are not UTF-8 arrive as lone surrogates, and on Windows an emoji arrives as a pair."""
    return typed.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
