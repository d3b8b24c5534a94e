"""Ray is a stand-in here, so that no test can start a head."""

import sys
from types import SimpleNamespace

import pytest

from tests.support.runs import FAST, cli, save_versions


@pytest.fixture
def addresses(loopback, monkeypatch):
    """What `ray.init` was given."""
    given = []

    def init(address, **_):
        given.append(address)
        raise ConnectionError("no cluster here")

    monkeypatch.setitem(sys.modules, "ray", SimpleNamespace(is_initialized=lambda: False, init=init))
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    return given


@pytest.mark.parametrize(
    ("flag", "variable"), [("local", ""), ("auto", "local"), ("local://", ""), ("auto", "local://x:1")]
)
def test_an_address_that_would_start_a_cluster_never_reaches_ray(addresses, monkeypatch, flag, variable):
    monkeypatch.setenv("RAY_ADDRESS", variable)
    outcome = cli("compare", *save_versions(3), ray=flag, **FAST)
    assert addresses == []
    assert outcome.exit_code == 2 and "only joins a running cluster" in outcome.stderr
    assert ("RAY_ADDRESS" in outcome.stderr) == bool(variable)


def test_a_running_cluster_is_joined_by_flag_or_variable(addresses, loopback, monkeypatch):
    files, listening = save_versions(3), loopback.url.removeprefix("http://")
    cli("compare", *files, ray="auto", **FAST)
    monkeypatch.setenv("RAY_ADDRESS", listening)
    cli("compare", *files, ray="auto", **FAST)
    monkeypatch.setenv("RAY_ADDRESS", "local")
    cli("compare", *files, ray=f"ray://{listening}", **FAST)
    assert addresses == ["auto", listening, f"ray://{listening}"]
