"""The states of a session's runner, and every legal move between them."""

from enum import Enum, auto


class State(Enum):
    IDLE = auto()
    """There is no turn. The provider may be starting, ready or stopped."""
    PREPARING = auto()
    """The workspace is being snapshotted, and the turn has not started yet."""
    CLEARING = auto()
    """The turn is a `/clear`, which needs no provider."""
    CONNECTING = auto()
    """The turn waits for its provider to be ready."""
    WORKING = auto()
    CHECKING = auto()
    """The answer is being checked against the turn's `output_schema`."""
    COMPACTING = auto()
    """The provider has written a summary, and its conversation is being ended."""
    RECOVERING = auto()
    """The provider has failed. The turn may go on with a new conversation or a fallback."""
    INTERRUPTING = auto()
    FINISHING = auto()
    """The workspace is being snapshotted again, and then the turn's end is journalled."""
    STOPPED = auto()


class Move(Enum):
    TURN_DUE = auto()
    WITHDRAWN = auto()
    BEGAN = auto()
    BEGAN_CLEAR = auto()
    PROVIDER_READY = auto()
    ANSWERED = auto()
    ANSWERED_FOR_SCHEMA = auto()
    SUMMARISED = auto()
    FAILED = auto()
    INTERRUPTED = auto()
    TRY_AGAIN = auto()
    GAVE_UP = auto()
    HALTED = auto()
    STEERED = auto()
    ENDED = auto()
    STOP = auto()


MOVES: dict[State, dict[Move, State]] = {
    State.IDLE: {
        Move.TURN_DUE: State.PREPARING,
        Move.STOP: State.STOPPED,
    },
    State.PREPARING: {
        Move.BEGAN: State.CONNECTING,
        Move.BEGAN_CLEAR: State.CLEARING,
        Move.WITHDRAWN: State.IDLE,
    },
    State.CLEARING: {
        Move.ENDED: State.IDLE,
    },
    State.CONNECTING: {
        Move.PROVIDER_READY: State.WORKING,
        Move.FAILED: State.RECOVERING,
        Move.INTERRUPTED: State.INTERRUPTING,
    },
    State.WORKING: {
        Move.ANSWERED: State.FINISHING,
        Move.ANSWERED_FOR_SCHEMA: State.CHECKING,
        Move.SUMMARISED: State.COMPACTING,
        Move.FAILED: State.RECOVERING,
        Move.INTERRUPTED: State.INTERRUPTING,
    },
    State.CHECKING: {
        Move.ANSWERED: State.FINISHING,
        Move.TRY_AGAIN: State.CONNECTING,
        Move.FAILED: State.RECOVERING,
    },
    State.COMPACTING: {
        Move.ANSWERED: State.FINISHING,
        Move.FAILED: State.RECOVERING,
    },
    State.RECOVERING: {
        Move.TRY_AGAIN: State.CONNECTING,
        Move.GAVE_UP: State.FINISHING,
    },
    State.INTERRUPTING: {
        Move.HALTED: State.FINISHING,
    },
    State.FINISHING: {
        Move.STEERED: State.CONNECTING,
        Move.ENDED: State.IDLE,
    },
    State.STOPPED: {},
}

HALTING = {State.RECOVERING, State.INTERRUPTING}
"""In these states the provider's requests are cancelled without being shown."""

NEEDS_PROVIDER = {state for state, moves in MOVES.items() if Move.INTERRUPTED in moves}
"""In these states the end of the provider, or a limit that is passed, fails the turn."""


def next_state(state: State, move: Move) -> State:
    if move not in MOVES[state]:
        raise RuntimeError(f"A runner cannot make the move {move.name} from {state.name}.")
    return MOVES[state][move]
