from types import SimpleNamespace

import trio
from hostler.sdk import background
from hostler_providers.acp.silence import Silence


async def test_only_unbroken_silence_while_the_model_is_awaited_is_reported(autojump_clock):
    times, awaits_model = [], True
    silence = Silence(lambda: awaits_model)
    async with background() as tasks:
        tasks.start_soon(silence.report_as_retry, SimpleNamespace(emit=lambda retry: times.append(trio.current_time())))
        await trio.sleep(500)
        silence.reset()
        await trio.sleep(1300)
        awaits_model = False
        await trio.sleep(5000)
    assert times == [1100, 1700]
