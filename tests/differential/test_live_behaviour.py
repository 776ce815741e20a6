"""If the CLI alone would finish the turn, so does hostler, and what hostler reports is true.

Each row of `hostler.testing.live` is played twice at once: to the bare CLI, and to the CLI under hostler.
"""

import ssl
import subprocess
from contextlib import ExitStack, closing, suppress

import psutil
import pytest
import trustme
from hostler.testing import Proxy, ScriptedModel, Server, Text, clean_env, eventually
from hostler.testing.live import ANSWER, BEHAVIOURS, CAUSE, WRITTEN, Behaviour
from hostler.testing.processes import kill_all

from tests.differential import clis

PROMPT = "Which word?"
LONGEST_TURN_SECONDS = 900
# The others wait for minutes on some CLI, or differ little from one of these. `make test-slow` runs them.
QUICK = {
    "one 500, then 3 s of tool input",
    "one 401",
    "one 429 with retry-after 8",
    "an expired token",
    "no credit, as a 400",
    "one cut stream",
    "one empty answer",
    "one answer at the token limit",
}
QUICK_ON_A_SLOW_CLI = {"one 500, then 3 s of tool input", "an expired token", "one answer at the token limit"}
# Here hostler gives up before the CLI does, as the docs say, so the bare CLI is not waited for.
FUTILE = {"an expired token", "a limit of five hours"}
# Gemini tells its client nothing of this, and the bare CLI shows nothing either.
UNTOLD = {("gemini", "one answer at the token limit")}

assert {each.name for each in BEHAVIOURS} >= QUICK | QUICK_ON_A_SLOW_CLI | FUTILE


def pytest_generate_tests(metafunc):
    if "behaviour" in metafunc.fixturenames:
        quick, slow = metafunc.cls.quick_rows, pytest.mark.slow
        rows = [pytest.param(each, id=each.name, marks=[] if each.name in quick else slow) for each in BEHAVIOURS]
        metafunc.parametrize("behaviour", rows)


class Side:
    """A HOME, a workspace and a model for one of the two runs."""

    def __init__(self, stack, rig_class, folder):
        self.stack, self.folder, self.workspace = stack, folder, folder / "work"
        self.workspace.mkdir(parents=True)
        (folder / "home").mkdir()
        self.rig = stack.enter_context(closing(rig_class(folder / "home")))
        self.extra_env = {}

    @property
    def env(self):
        return clean_env(self.rig.user_home) | self.rig.env() | self.extra_env

    def put_behind_a_proxy(self):
        """As in a company: only the proxy knows the API's name, and the certificate is from a private authority."""
        authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        authority.issue_cert("api.example.test").configure_cert(tls)
        authority.cert_pem.write_to_path(bundle := str(self.folder / "authority.pem"))
        self.rig.model.close()
        self.rig.model = ScriptedModel(tls=tls)
        self.rig.model.url = "https://api.example.test"
        self.rig.configure()
        proxy = self.stack.enter_context(Proxy(self.rig.model))
        self.extra_env = {"HTTPS_PROXY": proxy.url, "NODE_EXTRA_CA_CERTS": bundle, "SSL_CERT_FILE": bundle}


class Bare(Side):
    def start(self):
        (self.folder / "prompt").write_text(PROMPT)
        with (self.folder / "prompt").open() as stdin, (self.folder / "output").open("w") as output:
            argv = [self.rig.executable, *self.rig.bare_args]
            env = self.env | {"PWD": str(self.workspace)}
            self.process = subprocess.Popen(
                argv, stdin=stdin, stdout=output, stderr=output, env=env, cwd=self.workspace
            )
        self.stack.callback(self.stop)

    def stop(self):
        if self.process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                process = psutil.Process(self.process.pid)
                kill_all([process, *process.children(recursive=True)])
            self.process.wait()

    @property
    def output(self):
        return (self.folder / "output").read_text(errors="replace")


class Hosted(Side):
    def run(self):
        server = self.stack.enter_context(Server(self.rig.user_home, self.env))
        session = server.spawn({"workspace": str(self.workspace), **self.rig.config()})
        turn = session.start(PROMPT)

        def has_ended():
            for request in turn.unanswered:
                session.respond(request, "allow")
            return turn.of("turn_completed")

        eventually(has_ended, "the turn's end", LONGEST_TURN_SECONDS)
        return turn


def compare(behaviour, bare, hosted):
    for side in (bare, hosted):
        behaviour.arrange(side.rig, side.workspace)
    bare.start()
    turn = hosted.run()
    if behaviour.name in FUTILE:
        bare.stop()
    else:
        bare.process.wait(LONGEST_TURN_SECONDS)
        assert bare.rig.model.requests, f"the bare CLI never reached its model:\n{bare.output}"
    tries, bare_tries = len(hosted.rig.model.requests), len(bare.rig.model.requests)
    print(f"The bare CLI made {bare_tries} requests and printed:\n{bare.output[-1500:]}")
    print(f"Under hostler it made {tries}, in {turn}")

    if not behaviour.kinds:
        assert ANSWER in bare.output, "this row is one that every bare CLI finishes"
    if ANSWER in bare.output:
        assert (turn.end["status"], turn.text.count(ANSWER)) == ("completed", 1), "the bare CLI finished the turn"
    if behaviour.write_seconds:
        assert (hosted.workspace / WRITTEN).read_text() == (bare.workspace / WRITTEN).read_text()
    if tries == 1 and turn.end["status"] == "completed" and behaviour.websocket_status == 426:
        assert not turn.of("notice", code="retrying"), "nothing was tried again"

    if turn.end["status"] == "completed":
        warnings = [notice for notice in turn.of("notice") if notice["code"] != "retrying"]
        is_untold = (hosted.rig.provider, behaviour.name) in UNTOLD
        assert ANSWER in turn.text or warnings or is_untold, "the turn has no whole answer, and nothing says so"
        return
    assert turn.end["status"] == "failed" and ANSWER not in turn.text
    assert turn.end["error"]["kind"] in behaviour.kinds
    if behaviour.name not in FUTILE:
        assert tries >= bare_tries, "hostler gave up before the bare CLI did"
        assert CAUSE in turn.end["error"]["message"] or CAUSE not in bare.output, "only the bare CLI showed the cause"
    hosted.rig.model.script()
    hosted.rig.model.default = [Text("Back again.")]
    assert turn.session.run("And now?").text == "Back again."


class LiveTests:
    quick_rows = QUICK

    @pytest.fixture
    def sides(self, tmp_path):
        with ExitStack() as stack:
            yield Bare(stack, self.rig_class, tmp_path / "bare"), Hosted(stack, self.rig_class, tmp_path / "hosted")

    def test_row(self, behaviour, sides):
        compare(behaviour, *sides)

    def test_behind_a_proxy(self, sides):
        for side in sides:
            side.put_behind_a_proxy()
        compare(Behaviour("no trouble"), *sides)


class TestClaude(LiveTests):
    rig_class = clis.Claude


class TestCodex(LiveTests):
    rig_class = clis.Codex


class TestOpenCode(LiveTests):
    rig_class = clis.OpenCode
    quick_rows = QUICK_ON_A_SLOW_CLI


class TestGemini(LiveTests):
    rig_class = clis.Gemini
    quick_rows = QUICK_ON_A_SLOW_CLI
