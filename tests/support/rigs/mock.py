"""The mock has no model: each scene is one of its scenarios."""

from hostler.testing import Rig


class MockRig(Rig):
    provider = "mock"
    _scenario, _delay_ms = "echo", 0

    def config(self):
        options = {"type": "mock", "scenario": self._scenario, "delay_ms": self._delay_ms}
        return {"provider": "mock", "provider_config": options}

    def will_answer(self, prompt):
        self._play("echo")
        return f"echo: {prompt}"

    def will_stall(self):
        self._play("echo", delay_ms=60_000)

    def will_ask(self):
        self._play("approval")

    def will_show(self):
        self._play("tour")

    def will_hit_rate_limit(self):
        self._play("rate_limit")
        return True

    def _play(self, scenario, delay_ms=0):
        self._scenario, self._delay_ms = scenario, delay_ms
