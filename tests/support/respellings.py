"""Turns that change no more than the spelling of a name: the files before, and the steps of the turn."""

from hostler.platform.files import remove_tree

BIG = b"x" * (2 << 20)  # If it is ignored, the snapshots leave it out.

RESPELLINGS = {
    "a file": ({"Foo": b"1"}, [("Foo", "foo")]),
    "a file that is also edited": ({"src/Foo": b"1"}, [("src/Foo", "src/foo"), ("src/foo", b"2")]),
    "a folder": ({"Src/Deep/a": b"1", "Src/b": b"2"}, [("Src/Deep", "Src/deep"), ("Src", "src"), ("src/b", b"3")]),
    "an empty folder, to capitals": ({"empty": None}, [("empty", "EMPTY")]),
    "an empty folder, from capitals": ({"EMPTY": None}, [("EMPTY", "empty")]),
    "a file becomes a folder": ({"foo": b"1"}, [("foo", None), ("Foo/a", b"2")]),
    "a folder becomes a file": ({"Foo/a": b"1"}, [("Foo", None), ("foo", b"2")]),
    "a file outside the snapshots": ({"Big.log": BIG}, [("Big.log", "big.log")]),
    "a folder around such a file": ({"Src/big.log": BIG, "Src/a": b"1"}, [("Src", "src")]),
}


def write(folder, files):
    """None is an empty folder."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).mkdir() if content is None else (folder / name).write_bytes(content)


def play(folder, steps):
    """A step renames a path, gives it content, or with None removes it."""
    for path, action in steps:
        if isinstance(action, str):
            (folder / path).rename(folder / "aside")
            (folder / "aside").rename(folder / action)
        elif action is None:
            remove_tree(folder / path)
        else:
            write(folder, {path: action})
