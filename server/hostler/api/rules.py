"""Adds the rules that an approval suggests, when the user answers "always allow"."""

from hostler import permissions
from hostler import protocol as p
from hostler.agents import Agents
from hostler.agents.session_settings import joined
from hostler.store import Command, SessionRecord, Store


def add_rules(
    store: Store, agents: Agents, session: SessionRecord, request: p.ApprovalRequested, scope: p.RuleScope
) -> None:
    """Needs a transaction. The mode stays as it is, even if there is none."""
    if not (rules := request.suggested_rules):
        raise p.HostlerError("unsupported", "No rule can cover this request. Allow it once instead.")
    session = store.sessions.get(session.session_id)
    if scope == "agent":
        agents.allow(session.agent_id, rules)
    # A session's own `allow` list hides its agent's.
    if scope == "session" or (session.permissions and session.permissions.allow is not None):
        added = joined(session.added_rules, rules)
        if problems := permissions.problems(p.Permissions(allow=added).to_wire(), "/permissions"):
            raise p.HostlerError.invalid_config(problems)
        store.sessions.update(session, added_rules=added)
    for each in store.sessions.newest(agent_id=session.agent_id) if scope == "agent" else [session]:
        if store.approvals.pending(each):
            store.mailbox.post(each.key, Command("rules"))
