"""Keeps other users away from what hostler makes."""

import sys
from functools import cache
from typing import Any

if sys.platform != "win32":
    raise ImportError("Only for Windows")

import win32api
import win32security


@cache
def private_attributes() -> Any:
    """SECURITY_ATTRIBUTES that admit this user alone."""
    token = win32security.OpenProcessToken(win32api.GetCurrentProcess(), win32security.TOKEN_QUERY)
    user = win32security.ConvertSidToStringSid(win32security.GetTokenInformation(token, win32security.TokenUser)[0])
    attributes = win32security.SECURITY_ATTRIBUTES()
    attributes.bInheritHandle = False
    attributes.SECURITY_DESCRIPTOR = win32security.ConvertStringSecurityDescriptorToSecurityDescriptor(
        f"D:P(A;OICI;GA;;;{user})", win32security.SDDL_REVISION_1
    )
    return attributes
