"""Parses a CLI's JSON frames into typed values, once, at the adapter's edge."""

import logging
from collections.abc import Callable, Iterable
from typing import Annotated, Any, TypeAlias, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, ValidatorFunctionWrapHandler, WrapValidator
from pydantic.alias_generators import to_camel
from pydantic_core import PydanticUseDefault

from hostler.protocol import ProviderEvent

log = logging.getLogger(__name__)

T = TypeVar("T")


class Frame(BaseModel):
    """A frame, or a part of one. Declare the fields that you read; the others are ignored."""

    model_config = ConfigDict(
        extra="ignore",
        frozen=True,
        defer_build=True,
        validate_by_name=True,
        allow_inf_nan=False,
        protected_namespaces=(),
    )


class CamelFrame(Frame):
    """A `Frame` whose field `item_id` is `itemId` on the wire."""

    model_config = ConfigDict(alias_generator=to_camel)


class UnknownFrame(Exception):
    """Raised by a translator that finds, after parsing, that it does not know the frame."""


def _default_if_invalid(value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
    try:
        return validate(value)
    except ValidationError:
        raise PydanticUseDefault from None


Lenient: TypeAlias = Annotated[T, WrapValidator(_default_if_invalid)]
"""A field that takes its default when its value is null or of another type, so the rest of the frame still counts."""

Count: TypeAlias = Lenient[Annotated[int, Field(ge=0, lt=2**50)]]
"""A lenient count of tokens, small enough that a sum is still exact in JavaScript."""

F = TypeVar("F", bound=Frame)


def parse_frame(model: type[F], raw: object) -> F | None:
    """None if `raw` has another shape. The log names the fields at fault, and never their values."""
    try:
        return model.model_validate(raw)
    except ValidationError as error:
        faults = "; ".join(f"{'.'.join(map(str, each['loc']))}: {each['type']}" for each in error.errors()[:5])
        log.info("A %s frame has an unexpected shape: %s", model.__name__, faults)
        return None


def translate_frame(
    provider: str, raw: dict[str, Any], model: type[F] | None, translate: Callable[[F], Iterable[T]]
) -> list[T | ProviderEvent]:
    """Parses `raw` as `model` and returns what `translate` makes of it.

    The frame passes on as a `provider_event` if there is no model, if it has another shape, or if `translate` raises
    `UnknownFrame`. Any other exception is a bug in the adapter. It is logged, and the frame passes on too.
    """
    outputs: list[T | ProviderEvent] = []
    if model is not None and (frame := parse_frame(model, raw)) is not None:
        try:
            outputs.extend(translate(frame))
            return outputs
        except UnknownFrame:
            pass
        except Exception:
            log.exception("The %s adapter has a bug: it failed on a %s frame.", provider, model.__name__)
    return [*outputs, ProviderEvent(provider=provider, payload=raw)]
