"""The README's examples, run as they stand, and the links of every page."""

import re
import subprocess
import sys

import pytest
from hostler.testing import clean_env

from tests.support.clis import REPOSITORY
from tests.support.docs import examples

PAGES = [
    *REPOSITORY.glob("*.md"),
    *REPOSITORY.glob("docs/**/*.md"),
    *REPOSITORY.glob("clients/*/README.md"),
    REPOSITORY / "schema/README.md",
]


def block(language):
    (text,) = re.findall(rf"```{language}\n(.*?)```", (REPOSITORY / "README.md").read_text(), re.DOTALL)
    return text


def test_the_wire_exchange(user_home, workspace):
    command, pipe, session_id = [sys.executable, "-m", "hostler", "serve"], subprocess.PIPE, "SESSION"
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, env=clean_env(user_home), text=True) as server:
        for line in block("text").splitlines():
            message = line[2:].replace("/my/project", str(workspace))
            if line.startswith(">"):
                print(message.replace("SESSION", session_id), file=server.stdin, flush=True)
                continue
            pattern = re.escape(message).replace("…", ".*").replace("SESSION", '([^"]+)')
            found = next(filter(None, (re.match(pattern, sent) for sent in server.stdout)))
            session_id = found[1] if found.groups() else session_id


def test_the_fallback_example(server, workspace):
    (config,) = examples("sessions.md")
    assert server.call("config/validate", config=config | {"workspace": str(workspace)}) == {"problems": []}


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(REPOSITORY)))
def test_every_link_leads_somewhere(page):
    for path, anchor in set(re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", page.read_text())):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{path}#{anchor}"
