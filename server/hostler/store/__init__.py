"""What a home keeps: agents, sessions and the mailbox."""

from .agents import AgentRecord
from .mailbox import MAX_SEQ, Command, Entry, Mailbox
from .sessions import SessionRecord, Slot
from .store import Store
from .turns import TurnRecord

__all__ = ["MAX_SEQ", "AgentRecord", "Command", "Entry", "Mailbox", "SessionRecord", "Slot", "Store", "TurnRecord"]
