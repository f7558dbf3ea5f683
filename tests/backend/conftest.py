import pytest

from tests.servers import Backend


@pytest.fixture(scope="module")
def modules_backend(studio_server, tmp_path_factory):
    home = tmp_path_factory.mktemp("backend")
    with pytest.MonkeyPatch.context() as patch:
        for name in ("ATO_SECRET", "ATO_REDIS_URL"):
            patch.delenv(name, raising=False)
        patch.setenv("ATO_HOME", str(home))
        patch.setenv("LABEL_STUDIO_URL", studio_server.url)
        patch.setenv("LABEL_STUDIO_API_KEY", studio_server.login.api_key)
        backend = Backend(tmp_path_factory.mktemp("log") / "backend.log")
    yield backend, home
    backend.stop()


@pytest.fixture
def backend(modules_backend, studio, monkeypatch):
    """An `ato serve` with no flags that a module's tests share, with its home. One that stops it calls `serve`."""
    backend, home = modules_backend
    monkeypatch.setenv("ATO_HOME", str(home))
    return backend
