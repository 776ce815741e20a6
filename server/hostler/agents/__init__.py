"""Agents: the rules of their config, clones, and Wardian import and export."""

from .agents import Agents
from .choice import Choice, environment
from .default_provider import saved_default_provider
from .lookup import agent_called

__all__ = ["Agents", "Choice", "agent_called", "environment", "saved_default_provider"]
