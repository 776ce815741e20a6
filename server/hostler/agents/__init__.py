"""Agents: the rules of their config, clones, and Wardian import and export."""

from .agents import Agents
from .choice import Choice, environment

__all__ = ["Agents", "Choice", "environment"]
