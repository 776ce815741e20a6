"""The process that runs one detached session. A server starts it: python -m hostler.worker HOME SESSION_ID LOCK"""

import gc
import logging
import os
import sys
from contextlib import ExitStack, closing
from pathlib import Path

import trio

from hostler.api import Host
from hostler.launch.secrets import MaskingFormatter
from hostler.platform.daemon import inherited
from hostler.platform.signals import exit_signals
from hostler.protocol import HostlerError
from hostler.rpc.tasks import background
from hostler.store.worker_files import WorkerLock

log = logging.getLogger(__name__)


async def work(home: Path, session_id: str, lock: WorkerLock) -> None:
    with exit_signals() as signals, ExitStack() as after_tasks:
        async with background() as tasks:
            host = after_tasks.enter_context(closing(Host(home, tasks, is_worker=True)))

            async def exit_on_signal() -> None:
                await anext(signals)
                await host.end_turns()
                tasks.cancel_scope.cancel()

            tasks.start_soon(exit_on_signal)
            await host.supervisor.work(session_id, lock)


def main(home: str, session_id: str, lock_argument: str) -> int:
    lock = WorkerLock(inherited(lock_argument))
    handler = logging.StreamHandler()
    handler.setFormatter(MaskingFormatter("%(asctime)s %(message)s"))
    logging.basicConfig(level=(os.environ.get("HOSTLER_LOG") or "info").upper(), handlers=[handler])
    gc.freeze()  # Imported modules live until exit.
    try:
        trio.run(work, Path(home), session_id, lock)
    except Exception as error:
        log.error("The worker failed: %s", error, exc_info=not isinstance(error, HostlerError))
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
