"""Runs a provider in a bubblewrap sandbox, with a gateway that keeps the real key outside."""

from .access import Access, find_api, open_gateway, upstream_of
from .bubblewrap import obstacle
from .confine import check_folders, confine, state_folder
from .paths import open_inside, open_unplanted

__all__ = [
    "Access",
    "check_folders",
    "confine",
    "find_api",
    "obstacle",
    "open_gateway",
    "open_inside",
    "open_unplanted",
    "state_folder",
    "upstream_of",
]
