"""Which commands the plug-in makes OpenCode ask about. Node runs it here; test_live.py has it in the real CLI."""

import json
import subprocess

from hostler_providers.opencode.plugin import APPROVAL_MARK, PLUGIN_FILE

ESCAPING = [
    *("> .env", ">>.env", "2> .env", "&> .env", ">& .env", ">| .env", "<> .env", '> ".env"', "> '.e'nv", "\n> .env\n"),
    *("A=1 > .env", "A='x y' >.env", "cd . > .env", "cd . && > .env", "export A=1 > .env", "! > .env"),
    *("[[ -f x ]] > .env", "[ -f x ] > .env", "(( 1 )) > .env", "{ cd .; } > .env", "( > .env )", "A=(b c) > .env"),
    *("if [[ a ]]; then > .env; fi", "case a in a) > .env;; esac", "# it's fine\n> .env", "<<E > .env\ntext\nE"),
    *("git status; > .env", "git status\n>.env", "git status | > .env", 'git log "$(> .env)"', "git log `> .env`"),
    *("x='a[$(rm .env)]'; ((x))", "x='$(rm .env)'; y=${x@P}", "x='a[$(rm .env)]'; [[ x -eq 1 ]]"),
]
ORDINARY = [
    *("ls", "echo a > b", "> b echo a", "cd x && make 2>&1 | tee log", "cd x >/dev/null && ls", "A=1 npm test > log"),
    *("echo '; > a'", 'echo "; > a"', r"echo \; > a", "ls # ; > a", "cat <<-'END' > a\n> quote\n\tEND\nls"),
    *("for f in *; do cat $f; done", "if [[ a > b ]]; then ls; fi", "export A=$((2 > 1)); ls", "cd-hit > a"),
]
SCRIPT = """
const [source, commands] = JSON.parse(require("fs").readFileSync(0))
import("data:text/javascript," + encodeURIComponent(source)).then(async (plugin) => {
  const hooks = await plugin.default({}, { asks: true })
  const calls = commands.map((command) => ({ args: { command } }))
  for (const call of calls) await hooks["tool.execute.before"]({ tool: "bash" }, call)
  console.log(JSON.stringify(calls.map((call) => call.args.command)))
})
"""


def as_run(commands):
    given = json.dumps([PLUGIN_FILE.read_text(), commands])
    return json.loads(subprocess.check_output(["node", "-e", SCRIPT], input=given, text=True))


def test_a_command_that_opencode_would_not_ask_about_is_marked():
    assert as_run(ESCAPING) == [APPROVAL_MARK + command for command in ESCAPING]


def test_other_commands_are_left_to_the_users_rules():
    assert as_run(ORDINARY) == ORDINARY
