import pytest

from deap_xai.mage import library


@pytest.fixture
def registry(monkeypatch):
    """Keeps what a test registers from other tests."""
    monkeypatch.setattr(library, "_REGISTRY", library.registered())
