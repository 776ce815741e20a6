"""Agents: the rules of their config, clones, and Wardian import and export."""

from .agents import Agents
from .choice import Choice
from .default_provider import saved_default_provider
from .environment import environment, proxy_exception, with_additions_listed
from .lookup import agent_called
from .validation import url_fault

__all__ = [
    "Agents",
    "Choice",
    "agent_called",
    "environment",
    "proxy_exception",
    "saved_default_provider",
    "url_fault",
    "with_additions_listed",
]
