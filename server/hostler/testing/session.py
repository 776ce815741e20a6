"""A session and its turns, as a test sees them: the raw JSON of their events."""

from typing import TYPE_CHECKING, Any

from hostler.testing.promises import Json

if TYPE_CHECKING:
    from hostler.testing.server import Server

Prompt = str | list[Json]


def as_input(prompt: Prompt) -> list[Json]:
    return [{"type": "text", "text": prompt}] if isinstance(prompt, str) else prompt


def _matching(entries: list[Json], type: str, fields: Json) -> list[Json]:
    events = (entry["event"] for entry in entries)
    return [event for event in events if event["type"] == type and fields.items() <= event.items()]


class Session:
    """It stays valid when its server restarts. `Session(other_server, session.info)` is a second window on it."""

    def __init__(self, server: "Server", info: Json) -> None:
        self.server = server
        self.info = info
        self.id: str = info["session_id"]
        self.agent_id: str = info["agent_id"]
        self.answered: set[str] = set()

    def call(self, method: str, /, **params: Any) -> Any:
        return self.server.call(method, session_id=self.id, **params)

    def error(self, method: str, /, **params: Any) -> Json:
        return self.server.error(method, session_id=self.id, **params)

    @property
    def entries(self) -> list[Json]:
        """The `session/event` params received so far, in order."""
        return self.server.entries(self.id)

    @property
    def last_seq(self) -> int:
        entries = self.entries
        return int(entries[-1]["seq"]) if entries else 0

    def of(self, type: str, /, **fields: Any) -> list[Json]:
        """The events received so far that have this type and these fields."""
        return _matching(self.entries, type, fields)

    def wait(self, type: str, /, after_seq: int = 0, **fields: Any) -> Json:
        """The first such event after `after_seq`, once it has come."""

        def found() -> list[Json]:
            return _matching([entry for entry in self.entries if entry["seq"] > after_seq], type, fields)

        return self.server.wait(found, f"{type} {fields}")[0]

    def journal(self) -> list[Json]:
        return self.server.journal(self.id)

    def resume(self) -> Any:
        """`session/resume`, from the last event received."""
        return self.call("session/resume", after_seq=self.last_seq)

    def fork(self, **params: Any) -> "Session":
        return Session(self.server, self.call("session/fork", **params)["session"])

    def start(self, prompt: Prompt, **params: Any) -> "Turn":
        return Turn(self, self.call("turn/start", input=as_input(prompt), **params)["turn_id"])

    def turn(self, turn_id: str) -> "Turn":
        return Turn(self, turn_id)

    def steer(self, prompt: Prompt) -> Any:
        return self.call("turn/steer", input=as_input(prompt))

    def run(self, prompt: Prompt, decision: str | None = None, status: str | None = "completed") -> "Turn":
        """Start a turn and `finish` it."""
        return self.start(prompt).finish(decision, status)

    def respond(self, request: Json, decision: str, **params: Any) -> None:
        self.call("approval/respond", approval_id=request["approval_id"], decision=decision, **params)
        self.answered.add(request["approval_id"])


class Turn:
    def __init__(self, session: Session, turn_id: str) -> None:
        self.session = session
        self.id = turn_id

    @property
    def entries(self) -> list[Json]:
        return [entry for entry in self.session.entries if entry.get("turn_id") == self.id]

    @property
    def events(self) -> list[Json]:
        return [entry["event"] for entry in self.entries]

    def of(self, type: str, /, **fields: Any) -> list[Json]:
        return _matching(self.entries, type, fields)

    def one(self, type: str, /, **fields: Any) -> Json:
        found = self.of(type, **fields)
        assert len(found) == 1, f"{len(found)} of {type} {fields} in {self}"
        return found[0]

    def wait(self, type: str, /, **fields: Any) -> Json:
        """The turn's first such event, once it has come. Fails at once if the turn ends without one."""
        self.session.server.wait(lambda: self.of(type, **fields) or self.of("turn_completed"), f"{type} {fields}")
        found = self.of(type, **fields)
        assert found, f"no {type} {fields} in {self}"
        return found[0]

    @property
    def text(self) -> str:
        """The turn's finished messages, one a line."""
        return "\n".join(event["text"] for event in self.of("message_completed"))

    @property
    def end(self) -> Json:
        """Its `turn_completed`."""
        return self.wait("turn_completed")

    @property
    def unanswered(self) -> list[Json]:
        closed = self.session.answered | {event["approval_id"] for event in self.of("approval_resolved")}
        return [event for event in self.of("approval_requested") if event["approval_id"] not in closed]

    def finish(self, decision: str | None = None, status: str | None = "completed") -> "Turn":
        """Wait for the end, which must have `status`. Each approval gets `decision`; with none, asking is a failure."""
        while not self.of("turn_completed"):
            self.session.server.wait(lambda: self.of("turn_completed") or self.unanswered, "the turn's end")
            for request in self.unanswered[:1]:
                assert decision, f"an approval that the test did not expect: {request}"
                self.session.respond(request, decision)
        assert status in (None, self.end["status"]), f"expected {status}, got {self.end}"
        return self

    def __repr__(self) -> str:
        return "\n  ".join([f"turn {self.id}:", *(f"{event!r:.400}" for event in self.events)])
