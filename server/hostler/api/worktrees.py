"""A session's own checkout: its changes, a check in it, and applying them."""

from hostler import protocol as p


class WorktreesApi:
    async def diff(self, params: p.SessionParams) -> p.SessionDiffResult:
        raise NotImplementedError

    async def file(self, params: p.SessionFileParams) -> p.TurnFileResult:
        raise NotImplementedError

    async def check(self, params: p.SessionCheckParams) -> p.SessionCheckResult:
        raise NotImplementedError

    async def apply(self, params: p.SessionApplyParams) -> p.SessionApplyResult:
        raise NotImplementedError
