"""Programs that follow the last release's docs. `readme_program.py` and `plugin/` are copies: never edit them."""

import os
import subprocess
import sys
from pathlib import Path

import hostler.testing
from hostler.testing import clean_env, contract, fixtures, steps

HERE = Path(__file__).parent


def test_the_readmes_program(user_home, workspace):
    command = [sys.executable, HERE / "readme_program.py"]
    assert subprocess.check_output(command, env=clean_env(user_home), cwd=workspace) == b"echo: hello there"


def test_the_example_plug_in_passes_its_tests(tmp_path):
    site, plugin = tmp_path / "site", HERE / "plugin"
    offline = ["--no-index", "--no-deps", "--no-build-isolation"]
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", *offline, "--target", site, plugin], check=True)
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "--basetemp", tmp_path / "run", plugin]
    run = subprocess.run(command, env=os.environ | {"PYTHONPATH": str(site)}, capture_output=True, text=True)
    assert run.returncode == 0 and " passed" in run.stdout, run.stdout + run.stderr


def test_the_names_for_testing_a_plug_in():
    released = {
        hostler.testing: "ModelRig Rig RpcError Server Session Turn clean_env eventually",
        steps: "Hold HttpError Reasoning Reply Step Text ToolCall",
        contract: "ProviderContract",
        fixtures: "ProviderTest",
    }
    assert [name for module, names in released.items() for name in names.split() if not hasattr(module, name)] == []
