import pytest

from support.editor import Editor, editor_with_workers


@pytest.fixture(scope="session")
def editor(tmp_path_factory):
    """Answers from stubs and source alone."""
    return Editor(tmp_path_factory.mktemp("static"))


@pytest.fixture(scope="session")
def live_editor(tmp_path_factory):
    yield from editor_with_workers(tmp_path_factory.mktemp("live"))
