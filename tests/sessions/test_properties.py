"""Random use of one session through two servers. Closing each checks the stream's promises."""

import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

from hostler.testing import RpcError, Server, Session, eventually
from hostler.testing.promises import open_turns
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule

from tests.support.sizes import sized

WINDOWS = st.sampled_from([0, 0, 1])
SCENARIOS = st.sampled_from(["echo", "approval", "rate_limit", "tour"])


def mock(scenario):
    return {"provider": "mock", "provider_config": {"type": "mock", "scenario": scenario, "delay_ms": 1}}


class OneSession(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.stack = ExitStack()
        home = Path(self.stack.enter_context(tempfile.TemporaryDirectory()))
        (home / "work").mkdir()
        servers = [self.stack.enter_context(Server(home)) for _ in range(2)]
        first = servers[0].spawn({"workspace": str(home / "work"), **mock("approval"), "fallbacks": [mock("echo")]})
        self.windows = [first, Session(servers[1], first.info)]
        self.windows[1].resume()
        self.accepted = []
        self.restarts = 0

    def next_prompt(self):
        self.accepted.append(f"prompt number {len(self.accepted)}")
        return self.accepted[-1]

    @rule(window=WINDOWS)
    def prompt(self, window):
        self.windows[window].start(self.next_prompt())

    @rule(window=WINDOWS)
    def steer(self, window):
        self.windows[window].steer(self.next_prompt())

    @rule(window=WINDOWS)
    def clear(self, window):
        self.accepted.append("/clear")
        self.windows[window].start("/clear")

    @rule(window=WINDOWS, method=st.sampled_from(["turn/interrupt", "turn/interrupt", "session/stop"]))
    def interrupt_or_stop(self, window, method):
        self.windows[window].call(method)

    @rule(window=WINDOWS, decision=st.sampled_from(["allow", "allow_session", "deny"]))
    def answer(self, window, decision):
        for request in self.windows[window].call("session/read")["pending_approvals"]:
            with suppress(RpcError):
                self.windows[window].respond(request, decision)

    @rule(window=WINDOWS, scenario=SCENARIOS)
    def switch(self, window, scenario):
        self.windows[window].call("session/switch", override=mock(scenario))

    @rule()
    def let_it_work(self):
        self.windows[0].resume()
        eventually(lambda: self.windows[0].call("session/read")["pending_approvals"] or not self.open_turns())

    @precondition(lambda self: self.restarts < 3)
    @rule(window=WINDOWS, ending=st.sampled_from(["kill", "stop"]))
    def restart(self, window, ending):
        self.restarts += 1
        getattr(self.windows[window].server, ending)()
        self.windows[window].server.start()
        self.windows[window].resume()

    def open_turns(self):
        return open_turns(self.windows[0].journal())

    def teardown(self):
        with self.stack:
            self.windows[0].resume()
            eventually(lambda: self.answer(0, "allow") or not self.open_turns(), "every accepted turn to end")
            journal = self.windows[0].journal()
            events = [entry["event"] for entry in journal]
            assert [event["input"][0]["text"] for event in events if event["type"] == "user_message"] == self.accepted
            started = [entry["turn_id"] for entry in journal if entry["event"]["type"] == "turn_started"]
            assert len(started) == len(set(started))
            assert "Traceback" not in "".join(window.server.log for window in self.windows)


TestOneSession = OneSession.TestCase
TestOneSession.settings = settings(max_examples=sized(6, 60), stateful_step_count=60, phases=[Phase.generate])
