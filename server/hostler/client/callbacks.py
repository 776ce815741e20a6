"""The program's own functions: its tools, and its answer to approvals."""

import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial, wraps
from typing import Any, cast

import anyio
from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_json

from hostler import protocol as p

RunSync = Callable[[Callable[[], Any]], Awaitable[Any]]
"""Runs a function that may block, somewhere off the event loop."""


@dataclass(frozen=True)
class Answer:
    """For an approval that needs more than a decision: a reason for a denial, answers by question id, or rules."""

    decision: p.Decision
    message: str | None = None
    answers: dict[str, list[str]] | None = None
    add_rules: p.RuleScope | None = None
    """With `allow`: adds the request's `suggested_rules` to the session or to its agent."""


Decided = Answer | p.Decision | bool
OnApproval = Callable[[p.ApprovalRequested], Decided | Awaitable[Decided]]


async def in_worker_thread(function: Callable[[], Any]) -> Any:
    return await anyio.to_thread.run_sync(function, abandon_on_cancel=True)


class Tool:
    """A typed function as a tool. Its name, docstring and parameters are what the model sees."""

    def __init__(self, function: Callable[..., Any]) -> None:
        plain = function.func if isinstance(function, partial) else function
        self._function = function
        self._adapter = TypeAdapter[Any](cast(Any, _without_bound_keywords(function)))
        schema = self._adapter.json_schema()
        if schema.get("type") != "object":
            raise TypeError(f"The parameters of the tool {plain.__name__} must have names: no *args, and no `/`.")
        try:
            self.spec = p.ClientTool(name=plain.__name__, description=inspect.getdoc(plain) or "", input_schema=schema)
        except ValidationError:
            rule = "It must begin with a letter, and have at most 48 ASCII letters, digits and underscores."
            raise TypeError(f"{plain.__name__} cannot be the name of a tool. {rule}") from None

    async def call(self, input: dict[str, Any], run_sync: RunSync) -> str | list[p.ToolContent]:
        # Validating against a function's adapter converts the arguments and calls it.
        value = await _call(self._function, partial(self._adapter.validate_json, to_json(input)), run_sync)
        parts = value if isinstance(value, list) else [value]
        if parts and all(isinstance(part, p.TextInput | p.ImageInput) for part in parts):
            return parts
        return value if isinstance(value, str) else to_json(value).decode()


def _without_bound_keywords(function: Callable[..., Any]) -> Callable[..., Any]:
    """To Python, a keyword that `partial` binds is only a default. The model must neither see it nor replace it."""
    if not isinstance(function, partial):
        return function

    @wraps(function.func)
    def unbound(*args: Any, **kwargs: Any) -> Any:
        return function(*args, **(kwargs | function.keywords))

    signature = inspect.signature(function)
    free = [parameter for name, parameter in signature.parameters.items() if name not in function.keywords]
    cast(Any, unbound).__signature__ = signature.replace(parameters=free)
    return unbound


async def answer_of(on_approval: OnApproval, request: p.ApprovalRequested, run_sync: RunSync) -> Answer:
    match await _call(on_approval, partial(on_approval, request), run_sync):
        case Answer() as answer:
            return answer
        case bool(allowed):
            return Answer("allow" if allowed else "deny")
        case "allow" | "allow_session" | "deny" as decision:
            return Answer(decision)
        case other:
            raise TypeError(f"on_approval must return a bool, a decision or an Answer, not {other!r}.")


async def _call(function: Callable[..., Any], invoke: Callable[[], Any], run_sync: RunSync) -> Any:
    value = invoke() if inspect.iscoroutinefunction(function) else await run_sync(invoke)
    return await value if inspect.isawaitable(value) else value
