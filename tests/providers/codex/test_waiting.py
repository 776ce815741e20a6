"""How long a turn waits after a 429. A recorded turn, on a clock that the test owns."""

import json
from pathlib import Path
from unittest.mock import AsyncMock, Mock

import trio
from hostler.sdk import Prompt
from hostler_providers.codex.conversation import CodexConversation
from hostler_providers.codex.translate import Translator


async def test_a_model_that_thinks_for_long_after_a_retry_is_not_taken_for_a_rate_limit(autojump_clock, nursery):
    recorded = (Path(__file__).parent / "frames/retry.jsonl").read_text()
    frames = [json.loads(line) for line in recorded.replace('Code":401', 'Code":429').splitlines()]
    host, translator = Mock(), Translator()
    translator.thread_id = frames[-1]["params"]["threadId"]
    codex = Mock(call=AsyncMock(return_value={"data": []}))
    conversation = CodexConversation(codex, host, nursery, translator)

    async def play():
        for frame in frames:
            await trio.sleep(60 if frame["method"] == "item/agentMessage/delta" else 1)
            conversation.on_frame(frame)

    nursery.start_soon(play)
    await conversation.run(Prompt("Go."))
    assert "rate_limit" in [getattr(call.args[0], "kind", None) for call in host.emit.call_args_list]
    assert [call.args[0] for call in codex.call.call_args_list] == ["turn/start"]
