"""hostler works when it is installed the way a user installs it, far from the checkout."""

import subprocess
import sys
import venv

import pytest
from hostler.testing import clean_env

from tests.support.clis import REPOSITORY

pytestmark = [pytest.mark.packaging, pytest.mark.timeout(600)]


def built_wheel(folder):
    # By default `build` makes the wheel from the sdist, so this proves both.
    subprocess.run([sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, REPOSITORY], check=True)
    (wheel,) = folder.glob("*.whl")
    return str(wheel)


def git_url(folder):
    return f"git+{REPOSITORY.as_uri()}"


@pytest.mark.parametrize("source", [built_wheel, git_url])
def test_an_installed_hostler_holds_a_conversation(source, tmp_path, user_home, workspace):
    venv.create(tmp_path / "venv")
    scripts = tmp_path / "venv/bin"
    install = [sys.executable, "-m", "pip", "--python", scripts / "python", "install", "--quiet", "--no-compile"]
    subprocess.run([*install, source(tmp_path / "dist")], check=True, cwd=tmp_path)

    run = subprocess.run(
        [REPOSITORY / "scripts/loopback-only", scripts / "hostler", "run", "--provider", "mock", "hi"],
        cwd=workspace,
        env=clean_env(user_home),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )

    assert run.returncode == 0, run.stderr
    assert "echo: hi" in run.stdout
