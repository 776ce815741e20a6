"""A keyring backend for machines with no desktop, kept in the JSON file that KEYRING_FILE names."""

import json
import os
from pathlib import Path

from keyring.backend import KeyringBackend


class Keyring(KeyringBackend):
    priority = 1

    def _load(self):
        self.path = Path(os.environ["KEYRING_FILE"])
        return json.loads(self.path.read_text()) if self.path.exists() else {}

    def get_password(self, service, username):
        return self._load().get(f"{service}/{username}")

    def set_password(self, service, username, password):
        entries = self._load() | {f"{service}/{username}": password}
        self.path.write_text(json.dumps(entries))

    def delete_password(self, service, username):
        self.set_password(service, username, None)
