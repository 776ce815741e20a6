"""Keeps OpenCode's start from waiting for npm on account of hostler's plug-in.

With any plug-in, OpenCode first waits until npm has installed a package that ours does not need. Offline that takes
over a minute. These variables make the install fail at once, and plugin.js puts them back when it has loaded.
"""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from hostler.sdk import link_or_copy

from .launch import Setup
from .plugin import with_originals
from .user_config import opencode_folder

NO_NPM = {"npm_config_offline": "true", "npm_config_cache": os.devnull}


@contextmanager
def start_env(setup: Setup, *, isolated: bool) -> Iterator[dict[str, str]]:
    """The environment for one OpenCode process, valid until the block ends."""
    if not setup.has_plugin or setup.user.needs_npm:
        yield setup.env
        return
    additions = dict(NO_NPM)
    state = opencode_folder(setup.env, "XDG_STATE_HOME", ".local/state")
    with ExitStack() as stack:
        # Even a failing install waits for the lock of another OpenCode, for a minute if that one has died.
        if not isolated and any(state.glob("locks/*.lock")):
            folder = stack.enter_context(TemporaryDirectory(prefix="hostler-opencode-", ignore_cleanup_errors=True))
            _link_all_but_locks(state, Path(folder, "opencode"))
            additions["XDG_STATE_HOME"] = folder
        yield setup.env | with_originals("HOSTLER_OPENCODE_BEFORE_START", additions, setup.env)


def _link_all_but_locks(state: Path, copy: Path) -> None:
    copy.mkdir()
    for entry in state.iterdir():
        if entry.name != "locks":
            link_or_copy(copy / entry.name, entry)
