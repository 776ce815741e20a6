"""What a provider knows of a session, as pure transitions."""

import pytest
from hostler.history import transitions
from hostler.store import ProviderHistory, TurnRecord

KNOWN = ProviderHistory("id", "/work", "known", told_through=20, hidden_through=10)


def turn(start_seq, **fields):
    return TurnRecord(1, f"turn_{start_seq}", "done", start_seq - 1, start_seq, **fields)


def fork(*kept, is_whole=False, can_copy=True):
    new_seqs = {each.start_seq: each.start_seq - 5 for each in kept}
    return transitions.forked(KNOWN, "left", kept, new_seqs, is_whole=is_whole, can_copy=can_copy)


def test_a_conversation_is_resumed_only_once_it_has_had_a_prompt():
    new = transitions.continued(ProviderHistory(), "id", "/work")
    assert transitions.started(new).continuation is None
    assert transitions.started(transitions.prompted(new)).continuation == "id"


def test_an_answer_with_no_handoff_leaves_the_missed_turns_untold():
    assert transitions.answered(KNOWN, None).told_through == 20
    assert transitions.answered(KNOWN, 30).told_through == 30


def test_what_was_hidden_stays_hidden_from_a_new_conversation():
    assert transitions.dropped(KNOWN) == ProviderHistory(hidden_through=10)


@pytest.mark.parametrize(("history", "hidden"), [(KNOWN, 10), (ProviderHistory(hidden_through=10), 0)])
def test_a_handoff_is_given_after_all_to_a_provider_that_never_ran_without_one(history, hidden):
    assert transitions.switched_to(history, from_another=True, handoff=True, last_seq=40).hidden_through == hidden
    assert transitions.switched_to(history, from_another=True, handoff=False, last_seq=40).hidden_through == 40


def test_a_conversation_from_another_folder_is_not_resumed():
    assert transitions.why_not_resumable(KNOWN, title="Left", can_resume=True, cwd="/work") is None
    assert "/work" in transitions.why_not_resumable(KNOWN, title="Left", can_resume=True, cwd="/other")
    assert "cannot resume" in transitions.why_not_resumable(KNOWN, title="Left", can_resume=False, cwd="/work")


def test_a_fork_copies_from_the_providers_last_checkpoint():
    history = fork(turn(30, provider="right"), turn(20, provider="left", continuation="id", checkpoint="c"), turn(10))
    assert history == ProviderHistory(told_through=15, hidden_through=5, fork_of="id", fork_checkpoint="c")


def test_a_fork_with_no_checkpoint_copies_the_whole_conversation_or_nothing():
    own = turn(20, provider="left", continuation="id")
    assert fork(own, is_whole=True) == ProviderHistory(told_through=15, fork_of="id")
    assert fork(own) == fork(own, is_whole=True, can_copy=False) == ProviderHistory()


def test_a_fork_copies_nothing_from_before_a_clear():
    assert fork(turn(30, cleared=True), turn(20, provider="left", continuation="id", checkpoint="c")).fork_of is None
