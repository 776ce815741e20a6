import json

from hostler.testing import Rig, contract


class PipeRig(Rig):
    provider = "pipe"
    command = ("cat",)

    def config(self):
        options = {"type": "pipe", "command": list(self.command), "log": str(self.user_home / "exchanges.jsonl")}
        return {"provider": "pipe", "provider_config": options}

    def will_answer(self, prompt):
        self.command = ("tail", "-n", "1")
        return prompt

    def will_stall(self):
        self.command = ("sleep", "600")

    def hooked_prompts(self):
        return [
            json.loads(line)["prompt"]
            for log in self.user_home.glob("*.jsonl")
            for line in log.read_bytes().splitlines()
        ]


class TestPipe(contract.ProviderContract):
    rig_class = PipeRig
