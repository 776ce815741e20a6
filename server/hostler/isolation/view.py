"""Which of this machine's files a sandbox has. Each is at the same path inside as outside."""

import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, Literal

from hostler.platform.files import follow, open_if, open_last
from hostler.platform.paths import within

# Not all of /etc: it has keys and tokens, and a server that runs as root could read every one.
_ETC = """alternatives bash.bashrc ca-certificates crypto-policies fonts gai.conf group host.conf hosts ld.so.cache
    locale.alias localtime mime.types nsswitch.conf os-release pki/ca-trust pki/tls/cert.pem pki/tls/certs protocols
    resolv.conf services shells ssl/cert.pem ssl/certs ssl/openssl.cnf terminfo timezone"""
_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", *(f"/etc/{name}" for name in _ETC.split()))
_RUNTIME_SETTINGS = ("java*", "maven", "perl", "python3*")
_BESIDE_BIN = ("lib", "lib64", "libexec", "pyvenv.cfg")
_SCRIPTS = (".cjs", ".jar", ".js", ".mjs", ".py", ".rb", ".sh", ".ts")

Kind = Literal["writable", "readable", "hidden", "link"]


class View:
    def __init__(self, writable: Sequence[Path], hidden: Iterable[Path]) -> None:
        """A `hidden` folder appears empty, even under /usr, except for the paths in it that are added."""
        self._kinds: dict[Path, Kind] = {folder.resolve(): "hidden" for folder in hidden if folder.is_dir()}
        self._kinds.pop(Path("/"), None)
        self._hidden = list(self._kinds)
        self._links: dict[Path, str] = {}
        self._writable: list[Path] = []
        for folder in writable:
            if real := self._add(folder, "writable"):
                self._writable.append(real)
        self.add(*map(Path, _SYSTEM), *(path for name in _RUNTIME_SETTINGS for path in Path("/etc").glob(name)))

    def add(self, *paths: Path) -> None:
        """Adds paths read-only. A path in a writable folder is there already, and stays writable."""
        for path in paths:
            with suppress(OSError):
                self._add(path, "readable")

    def add_command(self, argv: Sequence[str], search_path: str, cwd: Path) -> None:
        """Adds the installation of a program, of its interpreter, and of a script that it is given."""
        script = next((Path(arg) for arg in argv[1:] if not arg.startswith("-")), None)
        if script and script.is_absolute() and script.suffix in _SCRIPTS and script.is_file():
            self._add_installation(script)
        programs = [argv[0]]
        for name in programs:
            found = name if os.sep in name else shutil.which(name, path=search_path)
            if found and (real := self._add_installation(cwd / found)):
                programs += [each for each in _interpreter_of(real) if each not in programs]

    def open(self, path: Path) -> BinaryIO:
        return open_if(path, lambda real: self._kind_of(real) in ("writable", "readable"))

    def mounts(self) -> Iterator[str]:
        """bubblewrap's options for the mounts, outermost first."""
        for path, kind in sorted(self._kinds.items()):
            around = self._kind_of(path.parent)
            if kind == "hidden":
                yield from ("--tmpfs", str(path))
            elif kind == "writable" and around != "writable":
                yield from ("--bind", str(path), str(path))
            elif kind == "link" and around in (None, "hidden"):
                yield from ("--symlink", self._links[path], str(path))
            elif around in (None, "hidden"):
                yield from ("--ro-bind", str(path), str(path))

    def read_only_remounts(self) -> Iterator[str]:
        """The options that come after every mount, to make the bare folders around the mounts read-only."""
        for path in (*self._hidden, Path("/")):
            yield from ("--remount-ro", str(path))

    def _kind_of(self, real: Path) -> Kind | None:
        return next((self._kinds[path] for path in (real, *real.parents) if path in self._kinds), None)

    def _add(self, path: Path, kind: Kind) -> Path | None:
        route = follow(path, self._writable)
        self._links |= route.links
        self._kinds |= dict.fromkeys(route.links, "link")
        if route.end and route.end != route.end.parent:
            self._kinds.setdefault(route.end, kind)
        return route.end

    def _add_installation(self, program: Path) -> Path | None:
        try:
            route = follow(program, self._writable)
        except OSError:
            return None  # The start then fails, and names the program.
        self.add(program)
        for step in filter(None, (*route.links, route.end)):
            # npm puts a package's dependencies beside it. A virtual environment's python is a link to the real one.
            if modules := [folder for folder in step.parents if folder.name == "node_modules"]:
                self.add(modules[-1])
            elif step.parent.name == "bin" and (step == route.end or (step.parents[1] / "pyvenv.cfg").exists()):
                self.add(*(step.parents[1] / name for name in _BESIDE_BIN))
        return route.end if route.end and not within(route.end, self._writable) else None


def _interpreter_of(program: Path) -> list[str]:
    try:
        with open_last(program) as file:
            line = file.readline(512)
    except OSError:
        return []
    words = [word for word in os.fsdecode(line[2:]).split() if word[0] != "-"] if line.startswith(b"#!") else []
    return words[:2] if words and words[0].endswith("/env") else words[:1]
