"""Finds an isolated agent's files that the user's git would obey, once an apply or a revert has written them."""

import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from hostler.platform.files import follow
from hostler.platform.paths import within
from hostler.workspace.entries import parents
from hostler.workspace.revert import Plan

from .search import is_dot_git, is_git_dir
from .sources import Sources, places_above


def obeyed_by_git(root: Path, paths: Collection[str]) -> list[str]:
    """Of `paths`, which are about to be written in the real folder `root`."""
    entries: dict[str, set[tuple[str, bool]]] = {}
    for path in paths:
        for place in (path, *parents(path)):
            folder, _, name = place.rpartition("/")
            entries.setdefault(folder, set()).add((name, place != path))
    for folder, inside in entries.items():
        with suppress(OSError), os.scandir(root / folder) as listing:
            inside.update((entry.name, entry.is_dir(follow_symlinks=False)) for entry in listing)
    sources = Sources()
    found = [source.path for source in sources.of_user()]
    tops = (folder for folder, inside in entries.items() if any(is_dot_git(name) for name, _ in inside))
    places = [*places_above(root), *(root / top / ".git" for top in tops)]
    found += [source.path for place in places for source in sources.of(place) if source.kind != "submodule"]
    found += [root / folder for folder, inside in entries.items() if is_git_dir(inside)]
    routes = [follow(path, partial=True) for path in found]
    # Some file systems ignore case.
    obeyed = {Path(str(path).lower()) for route in routes for path in (*route.links, route.end) if path}
    # A symlink on the way to a source would lead git elsewhere.
    on_the_way = {folder for path in obeyed for folder in path.parents}
    whole = {path: Path(str(root / path).lower()) for path in paths}
    return [path for path in paths if within(whole[path], obeyed) or whole[path] in on_the_way]


def restored_for_git(root: Path, plan: Plan) -> list[str]:
    """Parts that were harmless in each turn can make an armed repository when the turns are undone out of order."""
    files = [path for path, change in plan.files.items() if change.old]
    folders = [path for path, change in plan.folders.items() if change.old and not change.new]
    return obeyed_by_git(root, sorted({*files, *folders, *(move.origin for move in plan.moves)}))
