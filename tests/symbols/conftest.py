import pytest


@pytest.fixture(autouse=True)
def private_home(tmp_path, monkeypatch):
    """Keeps the user's caches and debuginfod servers out of the tests."""
    home = tmp_path / "home"
    home.mkdir()
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("DEBUGINFOD_CACHE_PATH", str(home / "debuginfod"))
    monkeypatch.delenv("DEBUGINFOD_URLS", raising=False)
    return home
