from hostler_providers.codex.connection import joined


def delta(text, item="a", thread="t"):
    return {"method": "item/agentMessage/delta", "params": {"threadId": thread, "itemId": item, "delta": text}}


def test_only_neighbouring_deltas_of_one_message_are_joined():
    reply = {"id": 1, "result": {}}
    apart = [delta("3", item="b"), delta("4", "b", thread="sub"), reply, dict(reply), delta(5), delta(6), delta("7")]
    assert list(joined([delta("1"), delta("2"), *apart])) == [delta("12"), *apart]
