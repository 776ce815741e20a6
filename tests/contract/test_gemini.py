from hostler.testing import contract

from tests.support.rigs.gemini import GeminiRig


class TestGemini(contract.ProviderContract):
    rig_class = GeminiRig
