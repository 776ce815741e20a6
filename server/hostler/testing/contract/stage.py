"""The session that the contract's tests run on."""

import base64
import random
import struct
import subprocess
import uuid
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, TypeVar

import psutil
import pytest

from hostler.sdk import Registry
from hostler.testing.fixtures import ProviderTest
from hostler.testing.mcp_server import mcp_server_config
from hostler.testing.processes import command_line
from hostler.testing.promises import Json
from hostler.testing.rig import TRAITS, ModelRig, Rig
from hostler.testing.server import RpcError, Server
from hostler.testing.session import Prompt, Session, Turn
from hostler.testing.steps import Step
from hostler.testing.waiting import eventually

R = TypeVar("R", bound=Rig, covariant=True)
F = TypeVar("F", bound=Callable[..., None])

MCP_SECRET = "mcp-secret-value"

COVERED: set[str] = set()
"""The capabilities that have a test."""


def covers(*capabilities: str) -> Callable[[F], F]:
    COVERED.update(capabilities)
    return lambda test: test


def marker() -> str:
    """A word that is in no earlier request."""
    return f"zq{uuid.uuid4().hex[:10]}"


def png(side: int) -> bytes:
    """A square of noise, of about three bytes a pixel."""

    def chunk(body: bytes) -> bytes:
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    noise = random.Random(side)
    rows = b"".join(b"\0" + noise.randbytes(3 * side) for _ in range(side))
    header = struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR" + header) + chunk(b"IDAT" + zlib.compress(rows)) + chunk(b"IEND")


IMAGE = {"type": "image", "media_type": "image/png", "data": base64.b64encode(png(32)).decode()}


def write(path: Path, text: str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


class Stage(Generic[R]):
    """An agent in a git workspace. Tests make their files in `out`, so anything else there is the provider's doing."""

    def __init__(self, rig: R, server: Server, workspace: Path) -> None:
        self.rig = rig
        self.server = server
        self.workspace = workspace
        self.out = workspace / "out"
        self.out.mkdir(parents=True)
        self.git("init", "--quiet")
        self.declared: Json = Registry().get(rig.provider).capabilities.to_wire()
        self._config = self._rig_config()
        self.agent_id: str = self.create_agent(self._config, agent_class="Coder")
        self.agent_folder = server.home / "agents" / self.agent_id

    def git(self, *arguments: str) -> str:
        return subprocess.check_output(["git", *arguments], cwd=self.workspace, env=self.server.env, text=True)

    def create_agent(self, config: Json, **fields: Any) -> Any:
        config = {"workspace": str(self.workspace), **config, **fields}
        return self.server.call("agent/create", config=config)["agent"]["agent_id"]

    def update(self, **patch: Any) -> None:
        self.server.call("config/update", agent_id=self.agent_id, patch=patch)

    @cached_property
    def session(self) -> Session:
        return self.server.spawn(agent_id=self.agent_id)

    @cached_property
    def capabilities(self) -> Json:
        """As the running provider has them, which its config or handshake may change."""

        def settled() -> list[Json]:
            return self.session.of("provider_started") + self.session.of("notice", code="provider_failed")

        first = self.server.wait(settled, "the provider to start")[0]
        assert first["type"] == "provider_started", first
        return dict(first.get("capabilities", self.declared))

    def has(self, feature: str) -> bool:
        return feature not in self.rig.lacks and (feature in TRAITS or self.capabilities[feature] is True)

    def needs(self, *features: str) -> None:
        for feature in features:
            if not self.has(feature):
                pytest.skip(f"{self.rig.provider} has no {feature}")

    def start(self, prompt: Prompt = "Go on.") -> Turn:
        if (config := self._rig_config()) != self._config:
            self._config = config
            self.update(**config)
        return self.session.start(prompt)

    def converse(self, prompt: str = "Say something.") -> Turn:
        """A turn that must get the answer that the rig arranges."""
        answer = self.rig.will_answer(prompt)
        turn = self.start(prompt).finish()
        assert turn.text == answer, turn
        return turn

    def stall(self) -> Turn:
        hold = self.rig.will_stall()
        turn = self.start("Take your time.")
        turn.wait("turn_started")
        if hold:
            hold.wait_until_reached()
        return turn

    @contextmanager
    def another_session(self, **params: Any) -> Iterator[Session]:
        """A second session, by default of the same agent. It is stopped afterwards."""
        session = self.server.spawn(**{"agent_id": self.agent_id, **params})
        try:
            yield session
        finally:
            session.call("session/stop")

    def stop(self) -> None:
        self.session.call("session/stop")
        eventually(lambda: not self.server.provider_processes(), "the provider to stop")

    def _rig_config(self) -> Json:
        if isinstance(self.rig, ModelRig) and "approvals" in self.rig.lacks:
            return self.rig.unattended_config()
        return self.rig.config()


ModelStage = Stage[ModelRig]


def use_tool(stage: ModelStage, *calls: Step, decision: str | None = "allow") -> Turn:
    """A turn in which the model makes these calls, one after another."""
    stage.rig.script(*([call] for call in calls))
    return stage.start().finish(decision)


def is_refused(stage: Stage[Rig], subject: str, **settings: Any) -> bool:
    """Whether a spawn with these settings, or else its first turn, fails with a message that names the subject."""
    try:
        with stage.another_session(**settings) as session:
            error = session.run("Go on.", status="failed").end["error"]
    except RpcError as refusal:
        error = refusal.error
    return subject in error["message"].lower()


def start_long_command(stage: ModelStage, also: str = "") -> tuple[Turn, list[psutil.Process]]:
    """A turn that is inside a command, and that command's processes. `also` is a line to run before it."""
    write(stage.out / "long.sh", f"{also}\nsleep 613\n")
    stage.rig.script([stage.rig.run_command("sh out/long.sh")])
    turn = stage.start()

    def sleeping() -> list[psutil.Process]:
        assert not turn.of("turn_completed"), turn
        for request in turn.unanswered:
            stage.session.respond(request, "allow")
        return [process for process in stage.server.descendants() if command_line(process) == "sleep 613"]

    return turn, eventually(sleeping, "the command to run")


@contextmanager
def staged(rig_class: type[Rig], folder: Path, **env: str) -> Iterator[Stage[Any]]:
    (folder / "home").mkdir()
    with closing(rig_class(folder / "home")) as rig, Server(rig.user_home, rig.env() | env) as server:
        yield Stage(rig, server, folder / "work space")


def furnish(stage: Stage[Rig]) -> None:
    """Gives the agent all that the tests look for, and its neighbours what must never reach it."""
    home, shared = stage.server.home, stage.workspace.parent / "sharéd"
    neighbour = home / "agents" / stage.create_agent(stage.rig.config(), agent_class="Writer")
    write(stage.agent_folder / "instructions.prepend.md", "You are persona-marker.")
    write(stage.agent_folder / "memory/index.md", "- memory-index-marker")
    write(stage.agent_folder / "AGENTS.md", "Follow agent-marker.")
    write(home / "classes/Coder/AGENTS.md", "Follow class-marker.")
    write(home / "common/AGENTS.md", "\ufeffFollow common-marker.\r\n")
    write(shared / "AGENTS.md", "Follow included-marker.")
    write(home / "classes/Writer/AGENTS.md", "Follow foreign-marker.")
    write(neighbour / "AGENTS.md", "Follow foreign-marker.")
    for root, description in [(home / "common", "overridden"), (stage.agent_folder, "skill"), (neighbour, "foreign")]:
        skill = f"---\nname: tidy-imports\ndescription: Use for {description}-marker.\n---\nFollow skill-body-marker.\n"
        write(root / ".agents/skills/tidy-imports/SKILL.md", skill)
    if isinstance(stage.rig, ModelRig) and stage.rig.instruction_file:
        write(stage.workspace / stage.rig.instruction_file, "Follow workspace-marker.")
        stage.git("add", stage.rig.instruction_file)
        stage.git("-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "--quiet", "-m", "Start")
    stage.update(include_directories=[str(shared)], env={"AGENT_VARIABLE": "set"}, unset_env=["INHERITED_VARIABLE"])
    if stage.declared["mcp"]:
        stage.update(mcp_servers={"docs": mcp_server_config(MCP_SECRET)})


class StageFixtures(ProviderTest):
    @pytest.fixture(scope="class")
    @classmethod
    def shared_stage(cls, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Stage[Rig]]:
        with staged(cls.rig_class, tmp_path_factory.mktemp("stage"), INHERITED_VARIABLE="inherited") as stage:
            furnish(stage)
            yield stage

    @pytest.fixture
    def stage(self, shared_stage: Stage[Rig]) -> Iterator[Stage[Rig]]:
        assert shared_stage.capabilities
        yield shared_stage
        shared_stage.session.call("turn/interrupt")  # A test that failed may have left a turn running.

    @pytest.fixture
    def needs_model(self) -> None:
        if not issubclass(self.rig_class, ModelRig):
            pytest.skip(f"{self.rig_class.provider} has no model to script")

    @pytest.fixture
    def scripted(self, needs_model: None, stage: ModelStage) -> ModelStage:
        """The stage, for a test that scripts the model."""
        stage.rig.script()
        return stage
