"""The runner's table of moves. These tests need no process and no event loop."""

import pytest
from hostler.engine.states import MOVES, NEEDS_PROVIDER, Move, State, next_state

IN_A_TURN = set(State) - {State.IDLE, State.PREPARING, State.STOPPED}


def walk(*moves):
    state = State.IDLE
    for move in moves:
        state = next_state(state, Move[move])
    return state


def reachable(start, *, without=()):
    found, waiting = set(), [start]
    while waiting:
        for move, state in MOVES[waiting.pop()].items():
            if move not in without and state not in found:
                found.add(state)
                waiting.append(state)
    return found


@pytest.mark.parametrize(
    "moves",
    [
        "BEGAN PROVIDER_READY ANSWERED ENDED",
        "WITHDRAWN",
        "BEGAN PROVIDER_READY ANSWERED_FOR_SCHEMA TRY_AGAIN PROVIDER_READY ANSWERED_FOR_SCHEMA ANSWERED ENDED",
        "BEGAN_CLEAR ENDED",
        "BEGAN FAILED GAVE_UP ENDED",
        "BEGAN INTERRUPTED HALTED ENDED",
        "BEGAN PROVIDER_READY FAILED TRY_AGAIN PROVIDER_READY ANSWERED ENDED",
        "BEGAN PROVIDER_READY ANSWERED STEERED PROVIDER_READY INTERRUPTED HALTED ENDED",
    ],
)
def test_each_kind_of_turn_leads_back_to_idle(moves):
    assert walk("TURN_DUE", *moves.split()) is State.IDLE


def test_every_state_and_every_move_is_used():
    assert reachable(State.IDLE) == set(State) == set(MOVES)
    assert {move for moves in MOVES.values() for move in moves} == set(Move)


@pytest.mark.parametrize("state", sorted(IN_A_TURN, key=str))
def test_a_turn_that_has_begun_can_end_and_is_left_in_no_other_way(state):
    assert State.IDLE in reachable(state)
    assert reachable(state, without=[Move.ENDED]) <= IN_A_TURN


def test_a_provider_is_brought_to_rest_before_its_turn_ends_early():
    for state in NEEDS_PROVIDER:
        assert (MOVES[state][Move.FAILED], MOVES[state][Move.INTERRUPTED]) == (State.RECOVERING, State.INTERRUPTING)
    assert State.WORKING not in reachable(State.INTERRUPTING, without=[Move.STEERED, Move.ENDED])


def test_an_illegal_move_is_an_error_that_names_it():
    with pytest.raises(RuntimeError, match="STOP from WORKING"):
        walk("TURN_DUE", "BEGAN", "PROVIDER_READY", "STOP")
