"""What a home keeps: agents, sessions and the mailbox."""

from .agents import AgentRecord
from .mailbox import MAX_SEQ, Command, Entry, Mailbox
from .provider_histories import ProviderHistory
from .sessions import Orphan, SessionRecord
from .snapshots import PendingRevert, Selection, TurnSnapshot
from .store import Store, session_folder, state_folder
from .turns import TurnRecord

__all__ = [
    "MAX_SEQ",
    "AgentRecord",
    "Command",
    "Entry",
    "Mailbox",
    "Orphan",
    "PendingRevert",
    "ProviderHistory",
    "Selection",
    "SessionRecord",
    "Store",
    "TurnRecord",
    "TurnSnapshot",
    "session_folder",
    "state_folder",
]
