"""Writes the clients' types and methods, and the protocol reference, from the documents in schema/ alone."""

from pathlib import Path

from . import reference, rust, typescript
from .spec import Spec

ROOT = Path(__file__).parents[2]


def generate(schema_folder: Path) -> dict[str, str]:
    """The text of each generated file, by its path in the repository."""
    spec = Spec.read(schema_folder)
    return {
        "clients/typescript/src/protocol.ts": typescript.types(spec),
        "clients/typescript/src/methods.ts": typescript.methods(spec),
        "clients/rust/src/protocol.rs": rust.types(spec),
        "clients/rust/src/methods.rs": rust.methods(spec),
        "docs/reference.md": reference.page(spec),
    }
