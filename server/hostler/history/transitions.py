"""Every change to what a provider knows of a session, as pure functions."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import takewhile

from hostler.store import ProviderHistory, TurnRecord


def why_not_resumable(history: ProviderHistory, *, title: str, can_resume: bool, cwd: str) -> str | None:
    if history.state == "new":
        return None
    if not can_resume or not history.continuation:
        return f"{title} cannot resume a conversation"
    if history.cwd != cwd:
        return f"The workspace was {history.cwd} when the conversation began"
    return None


def started(history: ProviderHistory) -> ProviderHistory:
    """A conversation that never had a prompt is not resumed, so its continuation is of no use."""
    return replace(history, continuation=None) if history.state == "new" else history


def continued(history: ProviderHistory, continuation: str, cwd: str) -> ProviderHistory:
    """The provider has reported its id for the conversation."""
    history = replace(history, continuation=continuation, cwd=cwd)
    if history.fork_of and not history.fork_checkpoint:
        # Copying the whole original again could take in its later turns, so this copy has to be kept.
        return replace(history, state="known", fork_of=None)
    return history


def prompted(history: ProviderHistory) -> ProviderHistory:
    return replace(history, state="tried", fork_of=None) if history.state == "new" else history


def answered(history: ProviderHistory, told_through: int | None) -> ProviderHistory:
    """`told_through` is the turn's start, or None if the provider still lacks some earlier turn."""
    return replace(history, state="known", told_through=told_through or history.told_through)


def dropped(history: ProviderHistory) -> ProviderHistory:
    """The conversation is lost or cleared. What was hidden from the provider stays hidden."""
    return ProviderHistory(hidden_through=history.hidden_through)


def summarised(history: ProviderHistory, start_seq: int) -> ProviderHistory:
    """A new conversation follows, whose handoff begins with the turn that wrote the summary."""
    return replace(dropped(history), told_through=start_seq - 1)


def switched_to(history: ProviderHistory, *, from_another: bool, handoff: bool, last_seq: int) -> ProviderHistory:
    if not handoff:
        return replace(history, hidden_through=last_seq)
    if from_another and not history.told_through:
        # The provider never ran under an earlier `handoff: false`, so this switch overrules that one.
        return replace(history, hidden_through=0)
    return history


def forked(
    source: ProviderHistory,
    provider: str,
    kept: Sequence[TurnRecord],
    new_seqs: Mapping[int, int],
    *,
    is_whole: bool,
    can_copy: bool,
) -> ProviderHistory:
    """`kept` are the source's turns that the fork has, newest first. With `can_copy` the provider forks by itself."""

    def in_fork(seq: int) -> int:
        return next((new_seqs[turn.start_seq] for turn in kept if turn.start_seq and turn.start_seq <= seq), 0)

    fork = ProviderHistory(hidden_through=in_fork(source.hidden_through))
    if not can_copy:
        return fork
    since_clear = takewhile(lambda turn: not turn.cleared, kept)
    own = (turn for turn in since_clear if (turn.provider, turn.continuation) == (provider, source.continuation))
    base = next(own, None)
    if base and base.checkpoint:
        told_through = in_fork(base.start_seq or 0)
        return replace(fork, fork_of=base.continuation, fork_checkpoint=base.checkpoint, told_through=told_through)
    if is_whole and source.state == "known":
        return replace(fork, fork_of=source.continuation, told_through=in_fork(source.told_through))
    return fork
