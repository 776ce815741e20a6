"""Runs a provider in a bubblewrap sandbox, with a gateway that keeps the real key outside."""

from .access import Access, find_api, open_gateway, upstream_of
from .bubblewrap import why_unavailable
from .confine import confine, sandbox_environment
from .folders import check_folders, for_outside
from .git import GitWatch, git_stamp
from .transport import Transport

__all__ = [
    "Access",
    "GitWatch",
    "Transport",
    "check_folders",
    "confine",
    "find_api",
    "for_outside",
    "git_stamp",
    "open_gateway",
    "sandbox_environment",
    "upstream_of",
    "why_unavailable",
]
