"""Turns a launch into an isolated one."""

import os
import shutil
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, nullcontext
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from hostler import sdk
from hostler.platform.process_tree import path_for

from .access import Access
from .bubblewrap import spawn_sandboxed
from .folders import private_folders
from .git import GitWatch, Protection
from .login import put_stub
from .transport import CERTIFICATE_VARIABLES
from .view import View

_PASSED_ENV = ("PATH", "LANG", "LANGUAGE", "LC_*", "TZ", "TERM", "NO_COLOR", "GIT_AUTHOR_*", "GIT_COMMITTER_*")


def confine(
    launch: sdk.Launch[Any],
    sandbox: sdk.Sandbox,
    *,
    home: Path,
    state: Path,
    network: bool,
    access: Access | None,
    own_git: bool = False,
) -> sdk.Launch[Any]:
    """`launch` has the real key, and the environment from `sandbox_environment`. `state` is its HOME.

    With `own_git` the workspace is a session's worktree, whose `.git` is the agent's own to write.
    """
    state.mkdir(mode=0o700, parents=True, exist_ok=True)
    for name in sandbox.state.values():
        if not os.path.lexists(state / name):
            (state / name).mkdir(exist_ok=True)
    if sandbox.api and sandbox.api.login:
        put_stub(state, sandbox.api.login.stub_file, access.stub if access else None)
    context, workspace, watch = launch.context, launch.workspace, GitWatch.of(launch)
    archive = context.memory_dir.with_name("conversations")
    hidden = list(private_folders(home).values())
    if not context.memory:
        archive.mkdir(exist_ok=True)
        # The agent's folder is an include root, and may hold these from a time when it had memory.
        hidden += [home / "agents" / launch.agent_id / name for name in ("memory", "conversations")]

    def view() -> View:
        made = View([workspace, state, context.memory_dir], hidden)
        # The adapter writes in the scratch folder from outside, so the agent must not be able to put a symlink there.
        made.add(*context.roots, *context.instruction_files, context.document_path.parent, launch.scratch, archive)
        made.add(*(skill.folder / "SKILL.md" for skill in context.skills), *(skill.folder for skill in context.skills))
        made.add(*(workspace / path for path in sandbox.mounts))
        made.add(*filter(os.path.isfile, (workspace / launch.env.get(name, "") for name in CERTIFICATE_VARIABLES)))
        return made

    @asynccontextmanager
    async def spawn(argv: Sequence[str], *, env: Mapping[str, str], cwd: Path) -> AsyncIterator[sdk.Child]:
        files = view()
        if not own_git:
            env = {"HUSKY": "0", **env}  # husky 8 fails `npm install` if it cannot write the hooks.
        for name in sandbox.programs:
            if program := shutil.which(str(Path(name).expanduser()), path=env.get("PATH")):
                env = {**env, "PATH": path_for(program, env)}
                files.add_command([program], env["PATH"], workspace)
        for server in launch.mcp_servers.values():
            if server.type == "stdio":
                files.add_command([server.command, *(server.args or ())], env.get("PATH", os.defpath), workspace)
        async with (
            nullcontext(Protection([], [])) if own_git else watch.protecting(home) as git,
            spawn_sandboxed(
                argv, env=env, cwd=cwd, view=files, state=state, network=network, access=access, git=git
            ) as child,
        ):
            yield child

    return replace(launch, api=access.api if access else None, isolated=True, spawn=spawn, open=view().open)


def sandbox_environment(
    outside: Mapping[str, str],
    own_env: Mapping[str, str],
    sandbox: sdk.Sandbox,
    *,
    state: Path,
    network: bool,
    api: sdk.Api | None,
    access: Access | None,
) -> dict[str, str]:
    """`outside` is the environment without isolation, `own_env` is the agent's `env`, and `api` has the real key."""
    patterns = (*_PASSED_ENV, *sandbox.passed_env, *(CERTIFICATE_VARIABLES if network else ()))
    passed = {name: value for name, value in outside.items() if any(fnmatchcase(name, each) for each in patterns)}
    env = {"USER": "agent", **passed, **sandbox.env, **own_env}
    key, public = api and api.key, sandbox.api
    secret_names = (*public.key_env, public.headers_env) if public else ()
    env = {name: value for name, value in env.items() if name not in secret_names and value.strip() != key}
    if public and access and api and api.implied and not api.is_login:
        env[api.key_env or public.key_env[0]] = access.api.key or ""
        if public.base_url_env:
            env[public.base_url_env] = access.api.base_url
    return env | {name: str(state / folder) for name, folder in sandbox.state.items()} | {"HOME": str(state)}
