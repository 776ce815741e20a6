"""What every wire model shares."""

import json
from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError, ValidationInfo, WrapValidator
from pydantic import ValidatorFunctionWrapHandler as Handler

PROTOCOL_VERSION = 1
MAX_MESSAGE_BYTES = 64 * 1024 * 1024
MAX_NESTING = 100
MAX_QUEUED_TURNS = 100
MAX_TOOL_OUTPUT_BYTES = 64 * 1024


class Model(BaseModel):
    # Unknown fields are ignored, as a client must. The server passes extra="forbid" when it reads a request.
    model_config = ConfigDict(defer_build=True)

    def to_wire(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_none=True, warnings=False)

    def to_json(self) -> str:
        """A lone surrogate, as in a file name that is not UTF-8, becomes U+FFFD."""
        try:
            return self.model_dump_json(exclude_none=True)
        except ValueError:
            text = json.dumps(self.model_dump(exclude_none=True), ensure_ascii=False, separators=(",", ":"))
            return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


class Empty(Model):
    """Nothing."""


class Unknown(Model):
    """A union member from a later release. Only a client makes one."""

    model_config = ConfigDict(extra="allow")
    type: str


AS_CLIENT = {"tolerant": True}
"""The validation context under which unknown union tags and enum values pass."""


def _tolerate(value: Any, handler: Handler, info: ValidationInfo) -> Any:
    try:
        return handler(value)
    except ValidationError as error:
        first = error.errors()[0]
        if info.context == AS_CLIENT and not first["loc"]:
            if first["type"] == "union_tag_invalid":
                return Unknown(**value)
            if first["type"] == "literal_error" and isinstance(value, str):
                return value
        raise


OPEN = WrapValidator(_tolerate)
"""Marks a union or an enum that later releases may add to."""
TAGGED = Field(discriminator="type")

Time = Annotated[str, Field(json_schema_extra={"format": "date-time"})]
Seq = Annotated[int, Field(ge=0, le=2**53, strict=True)]


def timestamp(unix_seconds: float) -> str:
    """RFC 3339 in UTC. The width is fixed, so these sort as text."""
    return datetime.fromtimestamp(unix_seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
