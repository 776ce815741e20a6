"""Reads the text of git's config files, and says which settings can start a program."""

import os
import re
from functools import lru_cache
from pathlib import Path

from hostler.workspace.errors import GitFailed
from hostler.workspace.git import run_git, sealed_environment, split_records

Setting = tuple[str, str]

INCLUDE = re.compile(r"include\.path|includeif\..*\.path")
COMMAND = re.compile(
    r"""core\.(fsmonitor|editor|pager|sshcommand|askpass|gitproxy|alternaterefscommand) | sequence\.editor | pager\..*
    | filter\..*\.(clean|smudge|process) | diff\.(external|.*\.(command|textconv)) | merge\..*\.driver
    | (diff|merge)tool\..*\.(cmd|path) | credential\.(.*\.)?helper | gpg\.(.*\.)?program | hook\..*\.command
    | interactive\.difffilter""",
    re.VERBOSE,
)
REMOTE_URL = re.compile(r"remote\..*\.(url|pushurl)|submodule\..*\.url")
REMOTE_NAME = re.compile(r"branch\..*\.(remote|pushremote)|remote\.pushdefault")
# Any key that is not listed is taken to run a command, since each release of git adds some that do.
INERT = re.compile(
    r"""core\.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks|autocrlf|eol
        |sharedrepository|sparsecheckout|sparsecheckoutcone|quotepath|untrackedcache|safecrlf|longpaths)
    | extensions\.(objectformat|refstorage|worktreeconfig|relativeworktrees) | index\.sparse
    | gc\.(auto|autodetach) | maintenance\.auto | merge\.(conflictstyle|ff) | rebase\.autostash | rerere\.enabled
    | user\.(name|email|signingkey) | (commit|tag)\.gpgsign | init\.defaultbranch | color\..* | advice\..*
    | pull\.(rebase|ff) | push\.(default|autosetupremote) | fetch\.prune | receive\.denynonfastforwards
    | remote\..*\.(fetch|push|tagopt|mirror|prune|promisor|partialclonefilter|gh-resolved)
    | branch\..*\.(merge|rebase|description|vscode-merge-base|github-pr-[a-z-]+) | submodule\.(.*\.)?active
    | lfs\.(repositoryformatversion|.*\.access)""",
    re.VERBOSE,
)


@lru_cache(maxsize=1024)
def parse(text: bytes) -> tuple[Setting, ...] | None:
    """The settings of this text alone, with no include followed. None if git cannot read it."""
    if not text:
        return ()
    env = sealed_environment(Path(os.devnull))
    try:
        listing = run_git("config", "--file=-", "--no-includes", "--list", "-z", cwd=Path("/"), env=env, stdin=text)
    except GitFailed:
        return None
    records = (record.partition("\n") for record in split_records(listing))
    return tuple((key, value if has_value else "true") for key, has_value, value in records)
