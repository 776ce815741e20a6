"""Reviews a branch in CI, and fails the job if the agent finds a bug.

Usage: python review.py [--base origin/main] [--provider codex]

Run it only on code that you trust, because some CLIs run a folder's own hooks as they start.
"""

import argparse
import subprocess
import sys
from typing import Literal

import hostler
from hostler.client import TurnFailed
from hostler.protocol import FileInput
from pydantic import BaseModel


class Finding(BaseModel):
    path: str
    line: int
    severity: Literal["bug", "suggestion"]
    message: str


class Review(BaseModel):
    findings: list[Finding]


def main() -> int:
    parser = argparse.ArgumentParser()
    parser.add_argument("--base", default="origin/main")
    parser.add_argument("--provider", default="codex")
    args = parser.parse_args()

    command = ["git", "diff", "--end-of-options", f"{args.base}...HEAD"]
    diff = subprocess.check_output(command, text=True, errors="replace")
    if not diff:
        print("Nothing to review.")
        return 0
    try:
        result = hostler.run(
            ["Review the attached change. Read the files around it if you need to.", FileInput(path="diff", text=diff)],
            provider=args.provider,
            output=Review,
            permissions={"mode": "read_only", "deny": [{"type": "read", "path": "**/.env"}]},
            limits={"seconds": 600, "tool_calls": 100},
        )
    except TurnFailed as failure:
        print(f"The review failed ({failure.kind}): {failure}", file=sys.stderr)
        return 2
    for finding in result.output.findings:
        # One line with our own words first, so that the model's text cannot be a command to the CI runner.
        print(*f"{finding.severity}: {finding.path}:{finding.line}: {finding.message}".split())
    return 1 if any(finding.severity == "bug" for finding in result.output.findings) else 0


if __name__ == "__main__":
    sys.exit(main())
