"""Fills the generated parts of the provider docs. Run by `make generate-docs`."""

import re
from importlib.metadata import distribution
from pathlib import Path

from hostler.protocol import Capabilities
from hostler.schema import json_schema
from hostler.sdk import Registry

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "docs/providers.md", ROOT / "docs/writing-a-provider.md"]
BLOCK = re.compile(r"(<!-- generated: (\S+) -->\n).*?(<!-- end -->)", re.DOTALL)


def built_in_providers():
    entries = distribution("hostler").entry_points.select(group="hostler.providers")
    return [Registry().get(name) for name in sorted(entries.names)]


def table(header, rows):
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows])


def cli_table():
    rows = [
        [
            f"[`{each.name}`](providers/{each.name}.md)",
            each.title,
            each.cli.tested_version,
            f"`{' '.join(each.cli.install)}`",
        ]
        for each in built_in_providers()
        if each.cli
    ]
    return table(["Provider", "CLI", "Tested version", "Install"], rows)


def capability_table():
    providers, fields = built_in_providers(), json_schema()["$defs"]["Capabilities"]["properties"]
    marks = {True: "yes", False: "", "none": ""}
    rows = []
    for name in Capabilities.model_fields:
        values = (getattr(provider.capabilities, name) for provider in providers)
        rows.append([f"`{name}`", *(marks.get(value, value) for value in values), fields[name]["description"]])
    return table(["Capability", *(provider.name for provider in providers), "Meaning"], rows)


def block(name):
    """A table, or else the file at that path."""
    if make := {"clis": cli_table, "capabilities": capability_table}.get(name):
        return make()
    return f"```python\n{(ROOT / name).read_text(encoding='utf-8')}```\n"


def filled(page):
    return BLOCK.sub(lambda found: found[1] + block(found[2]) + found[3], page.read_text(encoding="utf-8"))


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(filled(page), encoding="utf-8")
