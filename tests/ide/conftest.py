import pytest

from support.editor import Editor


@pytest.fixture(scope="session")
def editor(tmp_path_factory):
    """Answers from stubs and source alone."""
    return Editor(tmp_path_factory.mktemp("static"))


@pytest.fixture(scope="session")
def live_editor(tmp_path_factory):
    root = tmp_path_factory.mktemp("live") / "workspace"
    root.mkdir()
    editor = Editor(root, live=True)
    yield editor
    editor.oracle.close()
