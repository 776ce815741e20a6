"""What the tests on the real CLI share."""

import pytest
from hostler.testing.contract.stage import staged
from hostler.testing.fixtures import ProviderTest


def statuses(turn):
    return [tool["status"] for tool in turn.of("tool_completed")]


def failure(session):
    return session.run("Hello.", status="failed").end["error"]


class SharedStage(ProviderTest):
    """A class's tests share a server and a HOME."""

    @pytest.fixture(scope="class")
    @classmethod
    def stage(cls, tmp_path_factory):
        with staged(cls.rig_class, tmp_path_factory.mktemp("stage")) as stage:
            yield stage

    @pytest.fixture
    def rig(self, stage):
        stage.rig.reset()
        return stage.rig

    @pytest.fixture
    def server(self, stage):
        yield stage.server
        for session in stage.server.call("session/list")["sessions"]:
            stage.server.call("session/stop", session_id=session["session_id"])
