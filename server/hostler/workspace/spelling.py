"""How the disk spells a path. On macOS and Windows `Foo` finds `foo`, which a snapshot takes for another file."""

from contextlib import suppress

from hostler.platform.files import Folder
from hostler.platform.paths import fold

from .entries import join


class Spelling:
    """It lists each folder once, and keeps its answers when the disk changes."""

    def __init__(self, root: Folder) -> None:
        self._root = root
        self._paths: dict[str, str] = {}
        self._names: dict[str, set[str]] = {}
        self._folded: dict[str, dict[str, str]] = {}

    def of(self, path: str) -> str:
        """Names that find nothing stay as they are."""
        spelled = ""
        for name in path.split("/"):
            asked = join(spelled, name)
            if asked not in self._paths:
                self._paths[asked] = join(spelled, self._name_in(spelled, name))
            spelled = self._paths[asked]
        return spelled

    def is_alias(self, path: str) -> bool:
        """Whether its last name finds an entry that is spelled in another way."""
        return self.of(path).rpartition("/")[2] != path.rpartition("/")[2]

    def _name_in(self, path: str, name: str) -> str:
        if path not in self._names:
            self._names[path] = set()
            with suppress(OSError), self._root.open(path, listable=True) as folder:
                self._names[path] = set(folder.names())
        if name in self._names[path]:
            return name
        if path not in self._folded:
            self._folded[path] = {fold(each): each for each in self._names[path]}
        if other := self._folded[path].get(fold(name)):
            with suppress(OSError):
                self._root.lstat(join(path, name))
                return other
        return name
