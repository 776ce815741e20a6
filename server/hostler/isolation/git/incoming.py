"""Finds the files from an isolated agent's worktree that the user's git would obey, once they were applied."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from hostler.platform.files import follow, within
from hostler.workspace.entries import parents

from .search import is_git_dir
from .sources import Sources, places_above


def obeyed_by_git(root: Path, paths: Collection[str]) -> list[str]:
    """Of `paths`, which are about to be written in the real folder `root`."""
    names: dict[str, set[str]] = {}
    for path in paths:
        for place in (path, *parents(path)):
            folder, _, name = place.rpartition("/")
            names.setdefault(folder, set()).add(name.lower())
    for folder, inside in names.items():
        with suppress(OSError):
            inside.update(path.name.lower() for path in (root / folder).iterdir())
    sources = Sources()
    found = [source.path for source in sources.of_user()]
    places = [*places_above(root), *(root / folder / ".git" for folder, inside in names.items() if ".git" in inside)]
    found += [source.path for place in places for source in sources.of(place) if source.kind != "submodule"]
    found += [root / folder for folder, inside in names.items() if is_git_dir(inside)]
    routes = [follow(path, partial=True) for path in found]
    # Some file systems ignore case.
    obeyed = {Path(str(path).lower()) for route in routes for path in (*route.links, route.end) if path}
    # A symlink on the way to a source would lead git elsewhere.
    on_the_way = {folder for path in obeyed for folder in path.parents}
    whole = {path: Path(str(root / path).lower()) for path in paths}
    return [path for path in paths if within(whole[path], obeyed) or whole[path] in on_the_way]
