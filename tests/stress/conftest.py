import pytest

from tests.support.puppet import plug_in
from tests.support.sizes import SEED


@pytest.fixture
def puppets(tmp_path):
    return plug_in(tmp_path / "plug-ins")


@pytest.fixture
def start_server(start_server, puppets):
    return lambda **initialize: start_server(puppets, **initialize)


@pytest.fixture
def left(workspace):
    return {"workspace": str(workspace), "provider": "left"}


def pytest_terminal_summary(terminalreporter):
    """Prints what the tests measured with `record_property`."""
    reports = [report for report in terminalreporter.getreports("passed") if report.user_properties]
    if SEED:
        terminalreporter.section(f"figures, with SEED={SEED}")
        for report in reports:
            figures = ", ".join(f"{name} {value}" for name, value in report.user_properties)
            terminalreporter.line(f"{report.nodeid.rpartition('/')[2]}: {figures}")
