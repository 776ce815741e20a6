"""The methods, notifications and errors, as an OpenRPC document that holds its own copy of the types."""

import json
from importlib.metadata import version
from typing import Any

from hostler.protocol import base
from hostler.protocol.errors import ERROR_CODES, ErrorType
from hostler.protocol.methods import METHODS, NOTIFICATIONS, Method
from hostler.rpc import errors

from .wire_types import Json, json_schema

_TYPES = "#/components/schemas/"

_STANDARD_ERRORS = {
    "parse_error": (errors.PARSE_ERROR, "The message is not JSON in UTF-8."),
    "invalid_request": (errors.INVALID_REQUEST, "The message is not a JSON-RPC request."),
    "method_not_found": (errors.METHOD_NOT_FOUND, "This server has no such method."),
    "invalid_params": (errors.INVALID_PARAMS, "A param is missing, unknown or of the wrong type."),
    "internal_error": (errors.INTERNAL_ERROR, "A fault in the server. Its log has the cause."),
    "cancelled": (errors.CANCELLED, "`$/cancelRequest` ended the request."),
}

_MEANINGS: dict[ErrorType, str] = {
    "overloaded": "Too much is waiting. Try again later.",
    "not_initialized": "`initialize` must come first.",
    "already_initialized": "`initialize` came twice.",
    "invalid_config": "The config is refused and nothing changed. `problems` says where and why.",
    "unknown_provider": "No provider has that name. `registered` lists those that exist.",
    "provider_not_installed": "The provider cannot run here. The message says how to install it.",
    "not_found": "No such agent, session, turn, approval or file.",
    "already_resolved": "The approval has been answered or cancelled.",
    "conflict": "The present state does not allow it.",
    "unsupported": "The provider or this machine cannot do it.",
    "too_large": "The input is past a limit.",
    "storage": "The home cannot be read or written.",
    "unknown_command": "The prompt begins with a /word that is no command.",
}


def openrpc() -> Json:
    types = json.loads(json.dumps(json_schema()["$defs"]).replace('"#/$defs/', f'"{_TYPES}'))
    # Generators name a type after its title, and another after the method `session/status`.
    types["SessionStatus"]["title"] = "SessionState"
    standard = {name: {"code": code, "message": meaning} for name, (code, meaning) in _STANDARD_ERRORS.items()}
    own = {
        name: {"code": code, "message": _MEANINGS[name], "data": {"type": name}} for name, code in ERROR_CODES.items()
    }
    return {
        "openrpc": "1.3.2",
        "info": {"title": "hostler", "version": version("hostler")},
        "methods": [_describe(method, types) for method in METHODS.values()],
        "components": {"errors": standard | own, "schemas": types},
        "x-protocol-version": base.PROTOCOL_VERSION,
        # OpenRPC has no place for a server's notifications.
        "x-notifications": [{"name": name, "params": _reference(model)} for name, model in NOTIFICATIONS.items()],
        "x-limits": {
            "max_message_bytes": base.MAX_MESSAGE_BYTES,
            "max_nesting": base.MAX_NESTING,
            "max_queued_turns": base.MAX_QUEUED_TURNS,
            "max_tool_output_bytes": base.MAX_TOOL_OUTPUT_BYTES,
        },
    }


def _describe(method: Method[Any, Any, Any], types: Json) -> Json:
    fields = types[method.params.__name__]["properties"]
    params = [
        {"name": name, "required": field.is_required(), "schema": fields[name]}
        for name, field in method.params.model_fields.items()
    ]
    return {
        "name": method.name,
        "summary": method.summary,
        "paramStructure": "by-name",
        "params": sorted(params, key=lambda param: not param["required"]),  # OpenRPC wants the required ones first.
        "result": {"name": "result", "schema": _reference(method.result)},
        "x-params": _reference(method.params),
    }


def _reference(model: type) -> Json:
    return {"$ref": _TYPES + model.__name__}
