"""Which choice takes over a turn whose provider has failed, and what is said when none can."""

import time
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from hostler import protocol as p
from hostler.agents import Choice
from hostler.launch.prompts import prompt_of
from hostler.launch.spec import LaunchSpec, LaunchSpecs
from hostler.store import SessionRecord

FALLBACK_KINDS: dict[p.FailureKind, str] = {
    "rate_limit": "has reached its usage limit",
    "overloaded": "is overloaded",
    "auth": "has no valid login",
}
FINAL_KINDS = ("limit", "invalid_output")
"""The app's own conditions, which no other provider is tried for."""
_DEFAULT_STAY_SECONDS = 15 * 60


class Failure(NamedTuple):
    label: str
    error: p.TurnError


async def next_fallback(
    specs: LaunchSpecs, session: SessionRecord, failed: LaunchSpec, tried: Sequence[Choice], input: list[p.Input]
) -> tuple[LaunchSpec | None, list[Failure]]:
    """The first later fallback that can start and take the input, and the reason for each one that was skipped."""
    skipped: list[Failure] = []
    agent = specs.agent_of(session)
    first = 0 if failed.fallback is None else failed.fallback + 1
    for index in range(first, len(agent.config.fallbacks or ())):
        try:
            spec = specs.make(agent, session, index)
            if spec.choice not in (failed.choice, *tried):
                await spec.check()
                prompt_of(input, spec)
                return spec, skipped
        except p.HostlerError as refusal:
            skipped.append(Failure(f"Fallback {index + 1}", p.TurnError(kind="other", message=refusal.message)))
    return None, skipped


def reason_of(label: str, error: p.TurnError) -> str:
    return f"{label} {FALLBACK_KINDS.get(error.kind, 'could not start')}."


def return_time(error: p.TurnError) -> float:
    """When the session goes back to its first choice."""
    if error.resets_at:
        return datetime.fromisoformat(error.resets_at).timestamp()
    return time.time() + _DEFAULT_STAY_SECONDS


def with_advice_to_clear(error: p.TurnError) -> p.TurnError:
    if error.kind not in ("context_window", "other"):
        return error
    advice = "If the conversation's history is the cause, send /clear to go on without it."
    return error.model_copy(update={"message": f"{error.message.rstrip('. ')}. {advice}"})


def summary(failures: list[Failure]) -> p.TurnError:
    if len(failures) == 1 or failures[-1].error.kind in FINAL_KINDS:
        return failures[-1].error
    causes = "".join(f"\n- {label}: {error.message}" for label, error in failures)
    return failures[0].error.model_copy(update={"message": f"Each provider that was tried failed:{causes}"})
