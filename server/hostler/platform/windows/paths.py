"""The many ways to write one path on Windows. No I/O."""

import ntpath
import re

_DEVICE = re.compile(r"(con|conin\$|conout\$|prn|aux|nul|(com|lpt)[\d¹²³]) *(\..*)?", re.IGNORECASE)
_VERBATIM = re.compile(r"^//[?.]/(?=[A-Za-z]:/)")
_BASH_DRIVE = re.compile(r"/([A-Za-z])(/|$)")


def windows_meanings(path: str, folder: str | None, *, in_bash: bool) -> set[str | None]:
    """Where programs differ on a path, the result has the likeliest meaning and None."""
    path = _VERBATIM.sub("", path.replace("\\", "/"))
    drive, rest = ntpath.splitdrive(path)
    current_drive = ntpath.splitdrive(folder or "")[0].replace("\\", "/")
    is_current = drive.lower() == current_drive.lower()

    def meaning(other: str) -> set[str | None]:
        return windows_meanings(other, folder, in_bash=in_bash)

    if drive.startswith("/"):
        # A share may be another name for a local folder, and to look at it would send the user's login to its host.
        return _plain(drive, rest) if is_current else {None}
    if drive:
        return _plain(drive, rest) if rest.startswith("/") else {None, *(meaning(f"./{rest}") if is_current else ())}
    if letter := _BASH_DRIVE.match(path):
        return meaning(f"{letter[1].upper()}:/{path[letter.end() :]}") | (set() if in_bash else {None})
    if not current_drive:
        return {None}
    if path.startswith("/"):  # Git Bash has a root of its own.
        return {None} if in_bash else {None, *meaning(current_drive + path)}
    return meaning(f"{folder}/{path}")


def _plain(drive: str, rest: str) -> set[str | None]:
    """Most programs drop the dots and blanks at the end of a name. After a colon comes a stream of the same file."""
    names = rest.split("/")
    plain = [name if name in (".", "..") else name.partition(":")[0].rstrip(". ") for name in names]
    if any(map(_DEVICE.fullmatch, plain)):
        return {None}
    return {drive + "/".join(plain)} if plain == names else {drive + "/".join(plain), None}
