import sys

import pytest

from support.recording import PYTHONS, RecordedProject


@pytest.fixture
def project(tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "server-cache"))
    monkeypatch.setenv("VIRTUAL_ENV", sys.prefix)
    return RecordedProject(tmp_path.resolve() / "project")


@pytest.fixture(params=PYTHONS)
def python(request):
    return PYTHONS[request.param]
