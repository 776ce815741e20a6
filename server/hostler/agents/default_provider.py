"""The default provider, which is a file in the home."""

from pathlib import Path

from hostler.protocol import HostlerError

_FILE = "default-provider"


def saved_default_provider(home: Path) -> str | None:
    try:
        return (home / _FILE).read_text(encoding="utf-8-sig").strip().lower() or None
    except FileNotFoundError:
        return None
    except (OSError, UnicodeError) as error:
        message = f"Cannot read {home / _FILE}: {error}. `hostler setup` writes it again."
        raise HostlerError("storage", message) from None


def save_default_provider(home: Path, name: str) -> None:
    """Call it inside a transaction, which keeps other servers from writing the same temporary file."""
    temporary = home / f"{_FILE}.new"
    try:
        temporary.write_text(f"{name}\n", encoding="utf-8")
        temporary.replace(home / _FILE)
    except OSError as error:
        raise HostlerError.unwritable("Cannot save the default provider", error) from None
