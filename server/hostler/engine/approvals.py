"""A runner's open approvals."""

import hashlib
import secrets
from typing import NamedTuple

from hostler import permissions
from hostler import protocol as p
from hostler.agents import Agents
from hostler.agents.session_settings import permissions_of
from hostler.launch.spec import LaunchSpec
from hostler.sdk import Answer, Ask
from hostler.store import SessionRecord, Store
from hostler.text import cut

from .journal_writer import JournalWriter
from .messages import CANCELLED, Request, ToolCall
from .truncate import cut_changes, cut_payload


class _Pending(NamedTuple):
    request: Request
    turn_id: str | None
    identity: str | None


class Approvals:
    def __init__(self, store: Store, agents: Agents, session: SessionRecord, journal: JournalWriter) -> None:
        self._store = store
        self._agents = agents
        self._session = session
        self._journal = journal
        self.pending: dict[str, _Pending] = {}

    def ask(self, request: Request, spec: LaunchSpec, turn_id: str | None, item_id: str | None) -> None:
        """The session's permissions answer first, then an earlier `allow_session`, and else the user."""
        ask = request.ask
        if answer := self.decide(ask, spec, turn_id, item_id):
            request.reply(answer)
            return
        identity = _identity(ask, spec.provider.name)
        if identity and self._store.approvals.is_allowed(self._session, identity):
            request.reply(Answer("allow"))
            return
        approval_id = "approval_" + secrets.token_hex(8)
        self.pending[approval_id] = _Pending(request, turn_id, identity)
        event = p.ApprovalRequested(
            approval_id=approval_id,
            kind=ask.kind,
            title=cut(ask.title),
            item_id=item_id,
            command=ask.command,
            detail=ask.detail,
            changes=cut_changes(ask.changes),
            questions=ask.questions,
            paths=ask.paths,
            server=ask.server,
            tool=ask.tool,
            input=ask.input and cut_payload(ask.input),
            suggested_rules=self._suggestion(ask, spec),
            decisions=["allow", "allow_session", "deny"] if identity else ["allow", "deny"],
        )
        self._journal.add(turn_id, event)

    def decide(self, ask: Ask, spec: LaunchSpec, turn_id: str | None, item_id: str | None) -> Answer | None:
        """The answer of the permissions that are in force now, if they give one."""
        if (in_force := self._permissions()) is None:
            return None
        verdict = permissions.decide(in_force, ask, _places(spec))
        # Without a mode only a rule answers, since the user's own settings may ask even about a read.
        if verdict.decision == "ask" or not (in_force.mode or verdict.rule):
            return None
        decided = p.PermissionDecided(
            decision=verdict.decision,
            mode=in_force.mode,
            rule=verdict.rule,
            kind=ask.kind,
            title=cut(ask.title),
            item_id=item_id,
            command=ask.command,
            paths=ask.paths,
        )
        self._journal.add(turn_id, decided)
        return Answer(verdict.decision, verdict.reason if verdict.decision == "deny" else None)

    def refusal_of(self, call: ToolCall, spec: LaunchSpec, turn_id: str | None) -> str | None:
        """The app's tools need no approval in any mode, but a `deny` rule holds for them."""
        ask = Ask("mcp", call.name, server=p.APP_SERVER, tool=call.name, input=call.input)
        in_force = self._permissions()
        if in_force is None or permissions.decide(in_force, ask, _places(spec)).rule not in (in_force.deny or ()):
            return None
        answer = self.decide(ask, spec, turn_id, None)
        return answer.message if answer else None

    def allow_covered(self, spec: LaunchSpec) -> None:
        """Needs a transaction. Answers each waiting request that the rules now cover, whatever the mode."""
        in_force = self._permissions() or p.Permissions()
        rules = p.Permissions(mode="ask" if in_force.mode else None, allow=in_force.allow, deny=in_force.deny)
        # A request that another window has just answered still waits here for that answer's command.
        for approval in self._store.approvals.pending(self._session):
            if pending := self.pending.get(approval.approval_id):
                verdict = permissions.decide(rules, pending.request.ask, _places(spec))
                if verdict.decision == "allow" and verdict.rule:
                    resolved = p.ApprovalResolved(approval_id=approval.approval_id, decision="allow")
                    self._journal.add(pending.turn_id, resolved)
                    self.settle(resolved)

    def late_mode_notice(self, spec: LaunchSpec) -> p.Notice | None:
        """For a provider that is at work, if it was started without the mode that now restricts it."""
        in_force = self._permissions() or p.Permissions()
        if spec.must_ask or (in_force.mode in (None, "full") and not in_force.deny):
            return None
        message = f"Until this turn ends, {spec.provider.title} may still do what its own settings allow unasked."
        return p.Notice(code="mode_delayed", message=message)

    def _suggestion(self, ask: Ask, spec: LaunchSpec) -> list[p.Rule] | None:
        """None if a `deny` rule would have the user asked again all the same."""
        in_force = self._permissions() or p.Permissions()
        rules = permissions.suggest(ask, _places(spec), "ask" if in_force.mode else None)
        with_rules = p.Permissions(mode="ask", allow=rules, deny=in_force.deny)
        return rules if rules and permissions.decide(with_rules, ask, _places(spec)).decision == "allow" else None

    def _permissions(self) -> p.Permissions | None:
        session = self._store.sessions.get(self._session.session_id)
        return permissions_of(self._agents.read(session.agent_id).config, session)

    def settle(self, resolved: p.ApprovalResolved) -> None:
        """Needs a transaction."""
        if pending := self.pending.pop(resolved.approval_id, None):
            if resolved.decision == "allow_session" and pending.identity:
                self._store.approvals.allow(self._session, pending.identity)
            allowed = resolved.decision != "deny"
            pending.request.reply(Answer("allow" if allowed else "deny", resolved.message, resolved.answers or {}))

    def withdraw(self, request: Request | ToolCall) -> None:
        self._close([id for id, pending in self.pending.items() if pending.request is request])

    def close_all(self, turn_id: str | None) -> list[Request]:
        """Returns the requests, which the provider still waits for."""
        return self._close([id for id, pending in self.pending.items() if pending.turn_id == turn_id])

    def cancel_all(self, turn_id: str | None) -> None:
        for request in self.close_all(turn_id):
            request.reply(CANCELLED)

    def _close(self, approval_ids: list[str]) -> list[Request]:
        for id in approval_ids:
            self._journal.add(self.pending[id].turn_id, p.ApprovalResolved(approval_id=id, decision="cancelled"))
        return [self.pending.pop(id).request for id in approval_ids]


def _places(spec: LaunchSpec) -> permissions.Places:
    return permissions.places_of(spec.home, spec.agent, spec.session, spec.provider)


def _identity(ask: Ask, provider: str) -> str | None:
    """What `allow_session` remembers. It is hashed because a command may hold a secret."""
    if ask.kind in ("question", "plan"):
        return None
    subject = ask.key or ask.command or sorted(change.path for change in ask.changes or ()) or ask.title
    return hashlib.sha256(ascii((provider, ask.kind, subject)).encode()).hexdigest()
