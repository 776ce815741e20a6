"""The toolchains of the two clients."""

import os
import subprocess
from pathlib import Path

from tests.support.drift import ROOT

TYPESCRIPT = ROOT / "clients/typescript"
TS_TOOLS = TYPESCRIPT / "node_modules"
RUST = ROOT / "clients/rust"
DEBIAN_CRATES = Path("/usr/share/cargo/registry")


def execute(*command, cwd, env=None):
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, timeout=150)
    assert done.returncode == 0, f"{command[:2]} failed:\n{done.stdout.decode()[-4000:]}{done.stderr.decode()[-4000:]}"
    return done.stdout.decode()


def cargo(subcommand, *arguments, cwd, target):
    """Offline, on Debian's crates."""
    assert any(DEBIAN_CRATES.glob("serde_json-*")), "apt-get install librust-serde{,-derive,-json}-dev"
    sources = ['source.crates-io.replace-with="debian"', f'source.debian.directory="{DEBIAN_CRATES}"']
    options = ["--offline", *(f"--config={source}" for source in sources)]
    env = os.environ | {"CARGO_TARGET_DIR": str(target), "CARGO_PROFILE_DEV_DEBUG": "false", "CARGO_INCREMENTAL": "0"}
    return execute("cargo", subcommand, *options, *arguments, cwd=cwd, env=env)
