import pytest
from hostler import protocol as p
from hostler.launch.mcp import expand_servers

ENV = {"A": "one", "EMPTY": "", "NESTED": "${A}"}


@pytest.mark.parametrize(
    ("text", "expanded"),
    [
        ("Bearer ${A}/${A}", "Bearer one/one"),
        ("${EMPTY}", ""),
        ("${A:-other} ${EMPTY:-other} ${UNSET:-a:-b} ${UNSET:-}", "one other a:-b "),
        ("$${A} $${UNSET}", "${A} ${UNSET}"),
        ("pa$$word $A ${} ${1} ${input:token} ${A", "pa$$word $A ${} ${1} ${input:token} ${A"),
        ("${NESTED}", "${A}"),
    ],
)
def test_every_value_is_expanded_once(text, expanded):
    def servers(text):
        return {
            "local": p.StdioMcpServer(command=text, args=[text], env={"${A}": text}),
            "remote": p.HttpMcpServer(url="http://localhost/" + text.replace(" ", "+"), headers={"name": text}),
        }

    given = servers(text)
    assert expand_servers(given, ENV) == (servers(expanded), [])
    assert given == servers(text)


def test_a_server_that_cannot_be_expanded_is_left_out_and_named():
    servers = {
        "fine": p.StdioMcpServer(command="x"),
        "unset": p.StdioMcpServer(command="x", args=["${B}"], env={"C": "${C}"}),
        "no-url": p.HttpMcpServer(url="${A}/mcp"),
    }
    usable, (unset, no_url) = expand_servers(servers, ENV)
    assert list(usable) == ["fine"]
    assert unset.message == "The MCP server unset is left out. The provider's environment has no B, C."
    assert "no-url is left out. Its url is not valid" in no_url.message
