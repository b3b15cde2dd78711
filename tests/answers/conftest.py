import pytest

from support.editor import editor_with_workers


@pytest.fixture(scope="session")
def live_editor(tmp_path_factory):
    yield from editor_with_workers(tmp_path_factory.mktemp("answers"))
