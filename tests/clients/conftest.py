"""Packs each client, and builds programs on the package in a folder outside the checkout."""

import os
import shutil
import sys
import tarfile
from contextlib import closing
from pathlib import Path

import pytest
from hostler.testing.server import clean_env

from tests.clients import programs
from tests.clients.corpus import record
from tests.clients.tools import RUST, TS_TOOLS, TYPESCRIPT, cargo, execute
from tests.support.rigs.codex import CodexRig

HERE = Path(__file__).parent

_CONSUMER = """
[package]
name = "consumer"
version = "0.0.0"
edition = "2021"

[dependencies]
hostler-client = {{ path = "{package}" }}
serde = {{ version = "1", features = ["derive"] }}
serde_json = "1"
"""


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    return record(tmp_path_factory.mktemp("corpus"))


@pytest.fixture(scope="session")
def typescript(tmp_path_factory, corpus):
    """The command of each program, by name."""
    folder = tmp_path_factory.mktemp("typescript")
    execute("npm", "pack", "--pack-destination", folder, cwd=TYPESCRIPT)
    (folder / "package.json").write_text('{"type": "module"}')
    execute("npm", "install", "--offline", "--no-audit", *folder.glob("*.tgz"), cwd=folder)
    (folder / "node_modules/zod").symlink_to(TS_TOOLS / "zod")

    for source in [*(TYPESCRIPT / "examples").iterdir(), *(HERE / "typescript").iterdir()]:
        shutil.copy(source, folder)
    (folder / "round_trip.ts").write_text(programs.typescript(corpus))
    options = ["--strict", "--skipLibCheck", "--module", "nodenext", "--types", "node"]
    execute(TS_TOOLS / ".bin/tsc", *options, "--typeRoots", TS_TOOLS / "@types", *folder.glob("*.ts"), cwd=folder)
    return {path.stem: ["node", path] for path in folder.glob("*.js")}


@pytest.fixture(scope="session")
def cargo_target(tmp_path_factory):
    return tmp_path_factory.mktemp("target")


@pytest.fixture(scope="session")
def rust(tmp_path_factory, cargo_target, corpus):
    """The command of each program, by name."""
    folder = tmp_path_factory.mktemp("rust")
    cargo("package", "--allow-dirty", "--no-verify", cwd=RUST, target=cargo_target)
    (crate,) = cargo_target.glob("package/*.crate")
    with tarfile.open(crate) as archive:
        archive.extractall(folder, filter="data")

    (folder / "Cargo.toml").write_text(_CONSUMER.format(package=crate.stem))
    sources = shutil.copytree(HERE / "rust", folder / "src/bin")
    shutil.copytree(folder / crate.stem / "examples", sources, dirs_exist_ok=True)
    (sources / "round_trip.rs").write_text(programs.rust(corpus))
    cargo("build", "--bins", cwd=folder, target=cargo_target)
    return {path.stem: [cargo_target / "debug" / path.stem] for path in sources.iterdir()}


@pytest.fixture(params=["typescript", "rust"])
def language(request):
    return request.param


@pytest.fixture
def env(user_home):
    return clean_env(user_home)


@pytest.fixture
def codex(user_home, env):
    """The real Codex on a scripted model, on the programs' PATH."""
    with closing(CodexRig(user_home)) as rig:
        env |= rig.env()
        yield rig


@pytest.fixture
def run(request, language, env, workspace):
    """Runs one of the language's programs with `hostler` on the PATH, and returns what it printed."""
    commands = request.getfixturevalue(language)

    def run(name, *arguments):
        path = os.pathsep.join([str(Path(sys.executable).parent), env["PATH"]])
        return execute(*commands[name], *arguments, cwd=workspace, env=env | {"PATH": path})

    return run
