import pytest

from support.editor import Editor


@pytest.fixture(scope="session")
def live_editor(tmp_path_factory):
    root = tmp_path_factory.mktemp("answers") / "workspace"
    root.mkdir()
    editor = Editor(root, live=True)
    yield editor
    editor.oracle.close()
