"""The provider that `hostler setup` saved."""

from pathlib import Path

from .errors import Failure

_FILE = "default-provider"


def default_provider(home: Path) -> str | None:
    try:
        return (home / _FILE).read_text(encoding="utf-8-sig").strip().lower() or None
    except FileNotFoundError:
        return None
    except (OSError, UnicodeError) as error:
        raise Failure(f"Cannot read {home / _FILE}: {error}. `hostler setup` writes it again.") from None


def save_default_provider(home: Path, name: str) -> None:
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    (home / _FILE).write_text(f"{name}\n", encoding="utf-8")
