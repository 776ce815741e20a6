"""What a home keeps: agents, sessions and the mailbox."""

from .agents import AgentRecord
from .mailbox import MAX_SEQ, Command, Entry, Mailbox
from .prompt_masks import MASK
from .provider_histories import ProviderHistory
from .search_index import TITLE_SEQ, Hit, Pending, Progress, Term
from .sessions import Orphan, SessionRecord
from .snapshots import PendingRevert, Selection, TurnSnapshot
from .store import Store, session_folder, state_folder
from .turns import TurnRecord

__all__ = [
    "MASK",
    "MAX_SEQ",
    "TITLE_SEQ",
    "AgentRecord",
    "Command",
    "Entry",
    "Hit",
    "Mailbox",
    "Orphan",
    "Pending",
    "PendingRevert",
    "Progress",
    "ProviderHistory",
    "Selection",
    "SessionRecord",
    "Store",
    "Term",
    "TurnRecord",
    "TurnSnapshot",
    "session_folder",
    "state_folder",
]
