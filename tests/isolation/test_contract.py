"""Permissions and the app's tools work in the sandbox as they do outside it."""

import pytest
from hostler.testing.contract.app import AppToolTests
from hostler.testing.contract.permissions import PermissionTests
from hostler.testing.contract.stage import StageFixtures

from tests.isolation import rigs

pytestmark = pytest.mark.sandbox


class Contract(AppToolTests, PermissionTests, StageFixtures):
    test_a_provider_that_cannot_be_made_to_ask_is_refused = None


class TestClaude(Contract):
    rig_class = rigs.Claude


class TestCodex(Contract):
    rig_class = rigs.Codex


@pytest.mark.slow
class TestGemini(Contract):
    rig_class = rigs.Gemini


@pytest.mark.slow
class TestOpenCode(Contract):
    rig_class = rigs.OpenCode
