"""Every use case, in a file for each noun."""

from hostler.text import fenced, is_clear

from .host import Host
from .table import Api, Serialized

__all__ = ["Api", "Host", "Serialized", "fenced", "is_clear"]
