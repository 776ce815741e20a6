"""Wake-ups between servers."""

import subprocess
import sys

import trio
import trio.testing
from hostler.platform.wakeups import EVERYTHING, Wakeups
from hostler.sdk import background
from hostler.store.notifier import Notifier


async def test_only_the_topic_that_has_news_is_woken(tmp_path):
    here, there = Notifier(tmp_path), Notifier(tmp_path)
    here.open()
    there.open()
    news, no_news = here.next_change("journal/1"), here.next_change("journal/2")
    async with background() as tasks:
        tasks.start_soon(here.listen)
        there.notify(["journal/1"])
        await news.wait()
        await trio.testing.wait_all_tasks_blocked()
    assert not no_news.is_set()


async def test_a_server_that_did_not_read_for_long_misses_nothing(tmp_path):
    stopped, there = Notifier(tmp_path), Notifier(tmp_path)
    stopped.open()
    there.open()
    news = stopped.next_change("journal/2")
    for _ in range(10_000):
        there.notify(["journal/1"])
    there.notify(["journal/2"])
    async with background() as tasks:
        tasks.start_soon(stopped.listen)
        await news.wait()


async def test_the_death_of_a_process_wakes_everything_and_leaves_no_file(tmp_path):
    join = (
        "import pathlib, sys; from hostler.platform.wakeups import Wakeups; Wakeups(pathlib.Path(sys.argv[1])).join()"
    )
    command = [sys.executable, "-c", f"{join}; print(flush=True); input()", tmp_path]
    here, (send, topics) = Wakeups(tmp_path), trio.open_memory_channel(100)
    here.join()
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        async with background() as tasks:
            tasks.start_soon(here.listen, send.send_nowait)
            await trio.testing.wait_all_tasks_blocked()
            assert len(list(tmp_path.iterdir())) == 2
            other.kill()
            while await topics.receive() != EVERYTHING:
                pass
    here.leave()
    assert not list(tmp_path.iterdir())
