"""Runs a provider in a bubblewrap sandbox, with a gateway that keeps the real key outside."""

from .access import Access, find_api, open_gateway, upstream_of
from .bubblewrap import obstacle
from .confine import confine, state_folder
from .folders import check_folders, for_outside, open_inside, open_unplanted
from .git import git_stamp
from .transport import Transport

__all__ = [
    "Access",
    "Transport",
    "check_folders",
    "confine",
    "find_api",
    "for_outside",
    "git_stamp",
    "obstacle",
    "open_gateway",
    "open_inside",
    "open_unplanted",
    "state_folder",
    "upstream_of",
]
