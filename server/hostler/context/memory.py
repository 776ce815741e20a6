"""An agent's memory: a tree of Markdown files that every provider reads and writes."""

import logging
import os
from contextlib import suppress
from pathlib import Path

from hostler.platform.files import EscapingLink, WritableFolders, open_folder
from hostler.protocol import HostlerError

from .files import temporary_name

log = logging.getLogger(__name__)

INDEX = """\
Nothing is recorded yet. Replace this line with one line for each memory: `- [Title](file.md): when it matters`.
"""

GUIDE = """\
# Keeping memory

Your memory outlasts this conversation, and is the same whichever model or tool runs you.

- Record what you would otherwise have to ask or work out again: the user's preferences, decisions and their reasons,
  corrections, and facts about the project that its files do not show.
- Keep one subject in each file, with a name that says what it holds. Use folders once there are many.
- `index.md` is given to you at each start, and the other files are not. Keep it short: one line for each file.
- Before you add a file, look for one to update. Correct or delete what has turned out wrong.
- Write dates in full. Never record passwords, keys or tokens.
"""


def briefing(folder: Path) -> str:
    return (
        f"You have a memory that lasts between conversations: the files in {folder}. You may read and write them "
        "without asking. When you learn something worth keeping, or are asked to remember it, save it there and list "
        "it in index.md. system/README.md in that folder says how."
    )


def scaffold(folder: Path, writable: WritableFolders) -> None:
    """Makes what is missing. Whatever is there is left alone, and a symlink inside is never followed."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        real = writable.resolve(folder)
        _create(real, "index.md", INDEX)
        with suppress(FileExistsError):
            (real / "system").mkdir()
        _create(real / "system", "README.md", GUIDE)
    except EscapingLink as error:
        # The provider would be allowed to write in the link's target.
        raise HostlerError("storage", f"The memory in {folder} cannot be used. {error.strerror}.") from None
    except OSError as error:
        log.warning("Cannot scaffold the memory in %s: %s", folder, error)


def _create(folder: Path, name: str, text: str) -> None:
    if os.path.lexists(folder / name):
        return
    draft = temporary_name()
    with open_folder(folder) as parent:
        try:
            with os.fdopen(parent.create(draft, 0o666), "wb") as file:
                file.write(text.encode())
            # It appears whole, and replaces nothing that another session has just written.
            with suppress(FileExistsError):
                parent.publish(draft, name)
        finally:
            with suppress(OSError):
                parent.remove_file(draft)
