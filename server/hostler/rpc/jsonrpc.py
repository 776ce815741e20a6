"""The parts of jsonrpcserver that work under trio. Its public entry points gather with asyncio."""
# ruff: noqa: E402

import sys
from importlib.util import find_spec, module_from_spec

# The package's __init__ loads jsonschema and an HTTP server, a sixth of our start-up, so it is passed over.
_spec = find_spec("jsonrpcserver")
assert _spec
_bare = sys.modules.setdefault(_spec.name, _stand_in := module_from_spec(_spec)) is _stand_in

from jsonrpcserver.async_dispatcher import dispatch_request
from jsonrpcserver.dispatcher import to_response
from jsonrpcserver.request import Request
from jsonrpcserver.response import to_serializable_one
from jsonrpcserver.result import Error, Success
from jsonrpcserver.sentinels import NOCONTEXT, NODATA, NOID

if _bare:
    del sys.modules[_spec.name]  # A plug-in that imports it gets all of it.

__all__ = [
    "NOCONTEXT",
    "NODATA",
    "NOID",
    "Error",
    "Request",
    "Success",
    "dispatch_request",
    "to_response",
    "to_serializable_one",
]
