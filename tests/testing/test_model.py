"""The scripted model really shows the faults that it is given."""

import gzip
import json
from http.client import HTTPConnection

import brotli
import pytest
from hostler.testing import Drop, Hold, HttpError, Proxy, Reset, Text, TokenLimit, ToolCall

PATHS = ["/v1/responses", "/v1/chat/completions", "/v1/messages", "/v1beta/models/m:streamGenerateContent"]


def ask(model, path="/v1/messages", **headers):
    connection = HTTPConnection("127.0.0.1", model.port)
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    connection.request("POST", path, json.dumps({"tools": [{}], "stream": True}), headers)
    return connection.getresponse()


def test_a_reset_before_the_headers_and_in_the_stream(model):
    hold = Hold()
    model.script([Reset()], [Text("Let me"), hold, Reset()])
    with pytest.raises(ConnectionResetError) as failure:
        ask(model)
    assert failure.type is ConnectionResetError  # A plain close raises a subclass.
    response = ask(model)
    hold.release()
    with pytest.raises(ConnectionResetError):
        response.read()


def test_a_dropped_stream_has_no_end(model):
    model.script([Text("Let me"), Drop()])
    stream = ask(model).read()
    assert b"Let me" in stream and b"message_stop" not in stream


@pytest.mark.parametrize(
    ("path", "reason"), list(zip(PATHS, [b"max_output_tokens", b"length", b"max_tokens", b"MAX_TOKENS"], strict=True))
)
def test_the_token_limit_in_each_dialect(model, path, reason):
    model.script([Text("Let me"), TokenLimit()])
    assert reason in ask(model, path).read() and reason not in ask(model, path).read()


def test_a_slow_tool_call_comes_in_pieces():
    call = ToolCall("Write", {"content": "text"}).slowly(1.01)
    pieces = list(call.stream())
    assert len(pieces) == 2 and json.loads("".join(pieces)) == call.arguments


@pytest.mark.parametrize(
    ("accepted", "decode"), [("gzip, br", brotli.decompress), ("gzip", gzip.decompress), ("", bytes)]
)
def test_an_error_is_compressed_as_the_request_allows(model, accepted, decode):
    model.script([HttpError(400, "Too long.", compressed=True)])
    assert json.loads(decode(ask(model, accept_encoding=accepted).read()))["error"]["message"] == "Too long."


def test_an_expired_key_takes_no_reply(model):
    model.script([Text("First.")])
    model.expired_keys.add("old")
    assert ask(model, authorization="Bearer old").status == 401
    assert b"First." in ask(model, authorization="Bearer new").read()


def test_the_proxy_takes_a_whole_url_or_a_tunnel(model):
    with Proxy(model) as proxy:
        direct, tunnel = (HTTPConnection(proxy.url.removeprefix("http://")) for _ in range(2))
        tunnel.set_tunnel("api.example.test", 80)
        for connection, target in (direct, "http://api.example.test/v1/responses"), (tunnel, "/v1/responses"):
            connection.request("POST", target, "{}")
            assert b"response.completed" in connection.getresponse().read()
    assert proxy.targets == ["http://api.example.test/v1/responses", "api.example.test:80"]
