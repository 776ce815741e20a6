import pytest
from hostler import context
from hostler.protocol import Agent, AgentConfig, Capabilities
from hostler.sdk import InstructionSpec, Provider


class Reader(Provider):
    """Only declares how it takes instructions."""

    name, title = "reader", "Reader"

    def __init__(self, owns_instructions=False, **spec):
        self.capabilities = Capabilities(owns_instructions=owns_instructions)
        self.instructions = InstructionSpec(**spec)

    def open(self, launch, host):
        raise NotImplementedError


@pytest.fixture
def home(tmp_path):
    return tmp_path / "hostler höme"


@pytest.fixture
def write(home):
    """Writes a file, at a path that is absolute or within the home."""

    def write(path, content):
        (path := home / path).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def skill(write):
    def skill(root, name, description="Does a thing."):
        text = f"---\nname: {name}\ndescription: {description}\n---\nSteps.\n"
        return write(f"{root}/.agents/skills/{name}/SKILL.md", text).parent

    return skill


@pytest.fixture
def arguments(home, workspace):
    def arguments(spec=None, **fields):
        config = AgentConfig(**{"workspace": str(workspace), **fields})
        return home, Agent(agent_id="a", config=config, folder=str(home / "agents/a")), Reader(**(spec or {}))

    return arguments


@pytest.fixture
def compose(arguments, home):
    """Composes for the agent `a`: `compose({"byte_cap": 100}, agent_class="Coder")`."""
    return lambda spec=None, **fields: context.compose(*arguments(spec, **fields), home / "agents/a")


@pytest.fixture
def preview(arguments):
    return lambda spec=None, **fields: context.preview(*arguments(spec, **fields))
