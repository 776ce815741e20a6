"""A session's own permissions and limits, over its agent's."""

from hostler import protocol as p
from hostler.permissions import absolute_glob
from hostler.store import SessionRecord

MODES: tuple[p.Mode, ...] = ("read_only", "ask", "edit", "full")
"""Strictest first."""


def permissions_of(config: p.AgentConfig, session: SessionRecord) -> p.Permissions | None:
    """With no mode in the result, the CLI's own settings say what is asked."""
    permissions = merged(config.permissions, session.permissions) or p.Permissions()
    if session.added_rules:
        permissions.allow = joined(permissions.allow, session.added_rules)
    if permissions.deny and not permissions.mode:
        permissions.mode = "ask"  # The agent has lost the mode that the session's rules relied on.
    return permissions if permissions.mode or permissions.allow else None


def joined(rules: list[p.Rule] | None, more: list[p.Rule] | None) -> list[p.Rule]:
    return [*(rules or ()), *(rule for rule in more or () if rule not in (rules or ()))]


def limits_of(config: p.AgentConfig, session: SessionRecord) -> p.TurnLimits | None:
    if config.limits is None or session.limits is None:
        return config.limits or session.limits
    return config.limits.model_copy(update=session.limits.to_wire())


def merged(under: p.Permissions | None, over: p.Permissions | None) -> p.Permissions | None:
    """`mode` and `allow` are replaced. A `deny` rule cannot be taken away."""
    if under is None and over is None:
        return None
    under, over = under or p.Permissions(), over or p.Permissions()
    deny = joined(under.deny, over.deny)
    allow = under.allow if over.allow is None else over.allow
    return p.Permissions(mode=over.mode or under.mode, allow=allow, deny=deny or None)


def inherited(parent: p.Permissions | None, childs_agent: p.Permissions | None) -> p.Permissions | None:
    """What a child on another agent starts with. If that has permissions too, it gets only what both grant."""
    if parent is None or parent.mode is None:
        return None
    if childs_agent is None or childs_agent.mode is None:
        return parent.model_copy(update={"allow": parent.allow or []})
    mode = next(mode for mode in MODES if mode in (parent.mode, childs_agent.mode))
    allow = [rule for rule in parent.allow or () if rule in (childs_agent.allow or ())]
    return p.Permissions(mode=mode, allow=allow, deny=parent.deny)


def away_from(workspace: str, permissions: p.Permissions | None) -> p.Permissions | None:
    """For a child in another workspace: what a relative `deny` rule covers in this one stays denied."""
    rules = [rule for rule in (permissions and permissions.deny) or () if isinstance(rule, p.ReadRule | p.EditRule)]
    absolute: list[p.Rule] = [rule.model_copy(update={"path": absolute_glob(rule.path, workspace)}) for rule in rules]
    return permissions and merged(permissions, p.Permissions(deny=absolute))
