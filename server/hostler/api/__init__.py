"""Every use case, in a file for each noun."""

from hostler.sdk import lines_of
from hostler.text import fenced, is_clear, tool_input_of

from .host import Host
from .table import Api, Serialized

__all__ = ["Api", "Host", "Serialized", "fenced", "is_clear", "lines_of", "tool_input_of"]
