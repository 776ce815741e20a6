"""The pytest fixtures for testing one provider."""

from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any, ClassVar

import pytest

from hostler.testing.rig import Rig
from hostler.testing.server import Server
from hostler.testing.session import Session


class ProviderTest:
    """Base of a test class. Set `rig_class`; its tests then get `rig`, `server`, `workspace` and `spawn`."""

    rig_class: ClassVar[type[Rig]]

    @pytest.fixture
    def user_home(self, tmp_path: Path) -> Path:
        (tmp_path / "home").mkdir()
        return tmp_path / "home"

    @pytest.fixture
    def workspace(self, tmp_path: Path) -> Path:
        (tmp_path / "work space").mkdir()
        return tmp_path / "work space"

    @pytest.fixture
    def rig(self, user_home: Path) -> Iterator[Rig]:
        with closing(self.rig_class(user_home)) as rig:
            yield rig

    @pytest.fixture
    def server(self, rig: Rig) -> Iterator[Server]:
        with Server(rig.user_home, rig.env()) as server:
            yield server

    @pytest.fixture
    def spawn(self, rig: Rig, server: Server, workspace: Path) -> Callable[..., Session]:
        """Spawns a session on the rig's config. Keyword arguments replace its fields; `provider_config` is merged."""

        def spawn(**fields: Any) -> Session:
            config = rig.config()
            if "provider_config" in fields:
                base = {"type": rig.provider, **config.get("provider_config", {})}
                fields["provider_config"] = base | fields["provider_config"]
            return server.spawn({"workspace": str(workspace), "memory": True, **config, **fields})

        return spawn
