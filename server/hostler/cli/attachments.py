"""Files and images that go with a prompt: from `--file` and `--image`, or named after an `@`."""

import argparse
import base64
import os
import re
from collections.abc import Iterator
from pathlib import Path

from hostler import protocol as p

from .connection import server_path
from .errors import Failure
from .options import absolute

_MOST_IMAGE_BYTES = p.MAX_MESSAGE_BYTES // 2
_IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp")
_IMAGE_START = re.compile(
    rb"(?P<png>\x89PNG\r\n)|(?P<jpeg>\xff\xd8\xff)|(?P<gif>GIF8[79]a)|(?P<webp>RIFF.{4}WEBP)", re.S
)
_MENTION = re.compile(r'(?<![^\s(])@(?:"(?P<quoted>(?:[^"\n]|"")++)"|(?P<bare>[^\s"]++))')


def add_attachments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--file", action="append", default=[], metavar="FILE", help="attach this to the first prompt. Repeatable")
    add("--image", action="append", default=[], metavar="FILE", help="the same for a PNG, JPEG, GIF or WebP image")


def attachments_of(args: argparse.Namespace) -> list[p.Input]:
    """The server reads a file, and we read an image."""
    attachments: list[p.Input] = []
    for name in args.file:
        if args.server:
            attachments.append(p.FileInput(path=server_path(args, name)))
        elif _is_file(path := absolute(name)):
            attachments.append(_image(path) if _names_image(path) else p.FileInput(path=str(path)))
        else:
            raise Failure(f"Cannot attach {name}: it is not a file.")
    return attachments + [_image(absolute(name)) for name in args.image]


def mention(path: str) -> str:
    return '@"' + path.replace('"', '""') + '"' if re.search(r'[\s"]', path) else f"@{path}"


def mentioned(text: str, folder: Path) -> list[p.Input]:
    """A word after `@` that is not a file's name stays only text, as in `@property`."""
    attachments: dict[str, p.Input] = {}
    for readings in _mentions(text):
        for name in readings:
            name = os.path.expanduser(name) if name.startswith("~/") else name  # noqa: PTH111
            path = Path(os.path.normpath(folder.resolve() / name))
            if name not in attachments and _is_file(path):
                # Whether a symlink in the workspace may be followed is for the server to say.
                is_image = _names_image(path) and (Path(name).is_absolute() or path.resolve() == path)
                attachments[name] = _image(path) if is_image else p.FileInput(path=name)
                break
    return list(attachments.values())


def mentioned_on_server(text: str) -> list[p.Input]:
    """We cannot look at the server's files, so this takes each word that looks like a path."""
    names = dict.fromkeys(readings[-1] for readings in _mentions(text))
    return [p.FileInput(path=name) for name in names if re.search(r"[./\\ ]", name)]


def _mentions(text: str) -> Iterator[list[str]]:
    """What each may name: a bare word comes with and without the punctuation after it."""
    for found in _MENTION.finditer(text):
        bare = found["bare"]
        yield [bare, bare.rstrip(".,;:!?)")] if bare else [found["quoted"].replace('""', '"')]


def _is_file(path: Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113 (`Path.is_file` raises for a name that is too long.)


def _names_image(path: Path) -> bool:
    return path.suffix.lower() in _IMAGE_SUFFIXES


def _image(path: Path) -> p.ImageInput:
    try:
        with path.open("rb") as file:
            data = file.read(_MOST_IMAGE_BYTES + 1)
    except OSError as error:
        raise Failure(f"Cannot attach {path}: {error.strerror}.") from None
    if not (start := _IMAGE_START.match(data)):
        raise Failure(f"Cannot attach {path}: it is not a PNG, JPEG, GIF or WebP image.")
    if len(data) > _MOST_IMAGE_BYTES:
        raise Failure(f"Cannot attach {path}: it is over the limit of {_MOST_IMAGE_BYTES >> 20} MiB.")
    return p.ImageInput(media_type=f"image/{start.lastgroup}", data=base64.b64encode(data).decode())
