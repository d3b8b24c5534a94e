import os

import pytest

from tests.support.providers import Providers


@pytest.fixture
def server(monkeypatch):
    """The loopback providers, with every provider's variables pointing at them."""
    for name in list(os.environ):
        if name.upper().endswith(("_API_KEY", "_BASE_URL", "_PROXY")) or name.startswith(
            ("AWS_", "AZURE_", "GOOGLE_")
        ):
            monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    with Providers() as running:
        for name, value in running.env.items():
            monkeypatch.setenv(name, value)
        yield running
