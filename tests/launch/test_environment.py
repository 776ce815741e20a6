import pytest
from hostler.agents import environment, proxy_exception, with_additions_listed

PROXY = {"HTTP_PROXY": "http://proxy.example"}


@pytest.mark.parametrize(
    ("url", "env", "no_proxy"),
    [
        ("http://127.0.0.1:11434", PROXY, "127.0.0.1"),
        ("http://LOCALHOST", {"all_proxy": "socks5://proxy.example"}, "localhost"),
        ("http://[::1]:80", PROXY | {"NO_PROXY": "a, b", "no_proxy": "b"}, "b,a,::1,[::1]"),
        ("http://127.0.0.1", PROXY | {"NO_PROXY": "*"}, "*"),
        ("http://127.0.0.1", {"HTTP_PROXY": ""}, None),
        ("https://api.example", PROXY, None),
    ],
)
def test_only_an_endpoint_on_loopback_is_kept_from_the_proxy(url, env, no_proxy):
    assert proxy_exception(url, env) == (dict.fromkeys(["no_proxy", "NO_PROXY"], no_proxy) if no_proxy else {})


def test_an_inner_hostler_drops_what_the_outer_added_unless_a_command_set_it_anew(monkeypatch):
    before = {"KEPT": "1", "REPLACED": "the user's key"}
    shell = with_additions_listed(before | {"REPLACED": "2", "ADDED": "3", "SET_ANEW": "4"}, before)
    assert "the user's key" not in str(shell)
    monkeypatch.setattr("os.environ", shell | {"SET_ANEW": "5"})
    assert environment(None) == {"KEPT": "1", "SET_ANEW": "5"}
