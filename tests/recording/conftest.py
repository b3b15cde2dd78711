import pytest

from support.recording import PYTHONS, RecordedProject


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    return RecordedProject(tmp_path.resolve() / "project")


@pytest.fixture(params=PYTHONS)
def python(request):
    return PYTHONS[request.param]
