"""Finding and starting programs, with npm's real shims."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hostler.platform.programs import direct_command, print_variable, shell_command, split_command, which
from hostler.sdk import ProviderError, output_of

WORDS = ['a&b "c" %PATH%', "^|<>!(x)", "two\nlines", "", "é\\", "x" * 10_000]


def install(folder, first_line):
    """A package's program, with the shim that npm writes for it."""
    script = folder / "node_modules/tool/cli.js"
    script.parent.mkdir(parents=True)
    script.write_text(f"{first_line}\nconsole.log(JSON.stringify([process.execArgv, process.argv.slice(2)]))")
    writer = Path(which("node", os.environ)).parent / "node_modules/npm/node_modules/cmd-shim"
    write = "require(process.argv[1])(...process.argv.slice(2))"
    subprocess.run(["node", "-e", write, writer, script, folder / "tool"], check=True, capture_output=True)
    return {**os.environ, "Path": f'"{folder}";{os.environ["PATH"]}'}


@pytest.mark.parametrize(
    ("first_line", "options"),
    [("#!/usr/bin/env node", []), ("#!/usr/bin/env -S node --no-warnings=DEP0040", ["--no-warnings=DEP0040"])],
)
async def test_an_npm_shims_arguments_stay_text(tmp_path, first_line, options):
    code, output = await output_of(["TOOL", *WORDS], install(tmp_path / "R&D (é)", first_line))
    assert (code, json.loads(output)) == (0, [options, WORDS])


def test_npm_itself_starts_without_cmd():
    node, script, *rest = direct_command(["npx", "a&b"], os.environ)
    assert (Path(node).name, Path(script).name, rest) == ("node.exe", "npx-cli.js", ["a&b"])


async def test_another_batch_file_gets_only_plain_words(tmp_path):
    (batch := tmp_path / "my tool.bat").write_text("@echo %*\n")
    assert await output_of([str(batch), "--model=a/b"], os.environ) == (0, "--model=a/b")
    for word in WORDS[:3]:
        with pytest.raises(ProviderError, match=r"cmd\.exe would act on"):
            await output_of([str(batch), word], os.environ)


def test_a_program_in_the_current_folder_is_found_only_by_its_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "claude.exe").touch()
    assert which("claude", {"PATH": f".;;{sys.prefix}"}) is None
    assert which(".\\claude", {}) == str(tmp_path / "claude.exe")


async def test_a_name_has_one_value_and_an_empty_environment_can_open_a_socket():
    code = "import os, socket; socket.socket(); print(os.environ['NAME'], 'SYSTEMROOT' in os.environ)"
    assert await output_of([sys.executable, "-c", code], {"NAME": "old", "Name": "new"}) == (0, "new True")


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ('echo "é & %OS% $env:OS" # A comment', (0, "é & %OS% Windows_NT")),
        ('node -e "process.exit(3)"', (3, "")),
        ("no-such-command", (1, "")),
    ],
)
async def test_a_shell_command_runs_in_powershell(script, expected):
    assert await output_of(shell_command(script, os.environ), os.environ, seconds=150) == expected


def test_a_key_is_printed_as_it_is():
    env = {**os.environ, "KEY": "a&b%OS%"}
    assert subprocess.run(print_variable("KEY"), shell=True, env=env, capture_output=True).stdout == b"a&b%OS%\r\n"


def test_a_program_that_takes_the_terminal_gives_its_exit_code(tmp_path):
    env = install(tmp_path, "#!/usr/bin/env node\nprocess.exitCode = 5")
    code = "import os, sys; from hostler.platform.programs import hand_over; hand_over(sys.argv[1:], os.environ)"
    done = subprocess.run([sys.executable, "-c", code, tmp_path / "tool.cmd", "a&b"], env=env, capture_output=True)
    assert (done.returncode, json.loads(done.stdout)) == (5, [[], ["a&b"]])


def test_a_typed_command_keeps_its_backslashes():
    assert split_command(r'"C:\My tools\ssh.exe" -i C:\key') == [r"C:\My tools\ssh.exe", "-i", r"C:\key"]
