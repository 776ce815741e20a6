import trio
import trio.testing
from hostler import protocol as p
from hostler.sdk import OpenRequests, OpenTexts


def test_a_text_is_completed_with_its_whole_or_else_its_deltas():
    texts = OpenTexts()
    assert texts.add("reasoning", "r", "hm") == p.ReasoningDelta(item_id="r", text="hm")
    texts.add("reasoning", "r", "m")
    texts.add("message", "m", "he")
    texts.begin("message", "empty")
    assert texts.close("message", "m", "hello") == [p.MessageCompleted(item_id="m", text="hello")]
    assert texts.close_all() == [p.ReasoningCompleted(item_id="r", text="hmm")]
    assert "r" not in texts and texts.kind_of("empty") is None


async def test_a_request_is_open_until_it_is_answered_or_withdrawn(nursery):
    requests, answered, withdrawn = OpenRequests(nursery), trio.Event(), []
    for key, answer in {"a": answered.wait, "b": trio.sleep_forever, "c": trio.sleep_forever}.items():
        requests.start(key, answer, if_withdrawn=lambda key=key: withdrawn.append(key))
    answered.set()
    requests.withdraw("b")
    requests.withdraw("unknown")
    await trio.testing.wait_all_tasks_blocked()
    assert (list(requests), withdrawn) == (["c"], ["b"])
    requests.withdraw_all()
    await trio.testing.wait_all_tasks_blocked()
    assert (len(requests), withdrawn) == (0, ["b", "c"])
