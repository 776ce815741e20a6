"""The protocol as JSON Schema and OpenRPC, made from the method table."""

import json
from pathlib import Path

from .methods import openrpc
from .wire_types import json_schema

__all__ = ["json_schema", "openrpc", "write"]


def write(folder: Path) -> list[Path]:
    """Writes both documents into `folder`, which is made if need be, and returns their paths."""
    documents = {folder / "hostler.schema.json": json_schema(), folder / "openrpc.json": openrpc()}
    folder.mkdir(parents=True, exist_ok=True)
    for path, document in documents.items():
        path.write_text(json.dumps(document, indent=2) + "\n", encoding="utf-8", newline="\n")
    return list(documents)
