"""Buffers over the disk, changes on disk, and walking the workspace."""

import os

import pytest

from livetype.ide.session import Session
from livetype.project import folders, typeshed, workspace
from livetype.project.project import Project
from livetype.project.sources import source_of
from livetype.text.files import MAX_SOURCE_SIZE, SourceTooLarge


@pytest.fixture
def root(tmp_path):
    (folder := tmp_path / "my wörk").mkdir()
    return folder


@pytest.fixture
def project(root):
    return Project([root], None)


def write(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def test_the_buffer_wins_until_it_is_closed(project, root):
    path = write(root / "a.py", "disk = 1\n")
    source = project.source(path)
    assert project.open(path, "buffer = 1\n") is source
    assert source_of(source.tree.body[0].statements[0]) is source
    write(path, "saved = 1\n")
    project.notice([path])
    assert (source.tree.text, source.version) == ("buffer = 1\n", 1)
    project.close(path)
    assert (source.tree.text, source.version) == ("saved = 1\n", 2)


def test_nothing_changes_when_nothing_changed(project, root):
    source = project.open(write(root / "a.py", "a = 1\n"), "a = 1\n")
    project.find_module("b", source)
    project.source(write(root / "c.txt"))
    before = project.revision, project.layout_revision
    write(root / ".a.py.swp")
    project.change(source.path, "a = 1\n")
    project.refresh()
    assert (project.revision, project.layout_revision) == before


@pytest.mark.parametrize("is_reported", [True, False])
def test_changes_on_disk_are_noticed(project, root, is_reported):
    main, path = project.open(write(root / "main.py"), ""), root / "pkg" / "b.py"

    def changed():
        revision = project.revision
        project.notice([path]) if is_reported else project.refresh()
        return project.revision > revision

    assert project.find_module("pkg.b", main) is None
    assert project.source(path) is None
    write(path, "b = 1\n")
    assert changed()
    source = project.source(project.find_module("pkg.b", main).code)
    write(path, "b = 2\n")  # The same size, and perhaps the same time stamp.
    assert changed()
    assert source.tree.text == "b = 2\n"
    path.unlink()
    assert changed()
    assert project.find_module("pkg.b", main) is None
    assert project.source(path) is None
    write(path, "b = 3\n")
    assert changed()
    assert project.source(path) is source


def test_an_unsaved_file_can_be_imported(project, root):
    main = project.open(root / "main.py", "")
    assert project.find_module("new.mod", main) is None
    unsaved = project.open(root / "new" / "mod.py", "x = 1\n")
    assert project.source(project.find_module("new.mod", main).code) is unsaved
    project.close(unsaved.path)
    assert project.find_module("new.mod", main) is None


def test_a_new_init_file_renames_its_neighbours(project, root):
    source = project.source(write(root / "a" / "b" / "c.py"))
    assert source.name == "a.b.c"
    project.notice([write(root / "a" / "b" / "__init__.py")])
    assert (source.name, source.package) == ("b.c", "b")


def test_links_lead_to_one_source(project, root, tmp_path):
    write(root / "pkg" / "__init__.py")
    write(root / "pkg" / "mod.py", "disk = 1\n")
    (link := tmp_path / "link").symlink_to(root)
    (root / "loop").symlink_to(root / "loop")
    (root / "pkg" / "up").symlink_to(root)
    opened = project.open(link / "pkg" / "mod.py", "buffer = 1\n")
    assert (opened.name, opened.path) == ("pkg.mod", link / "pkg" / "mod.py")
    assert project.source(project.find_module("pkg.mod").code) is opened
    assert list(project.workspace_files()) == [opened.path, root / "pkg" / "__init__.py"]


@pytest.mark.parametrize(
    ("data", "text"),
    [
        (b"\xef\xbb\xbfa = 1\r\n", "a = 1\r\n"),
        (b"# coding: latin-1\na = '\xe9'\n", "# coding: latin-1\na = 'é'\n"),
        (b"# coding: latin-1\ra = '\xe9'\r", "# coding: latin-1\ra = 'é'\r"),
        (b"# A remark.\r\rf(encoding=name)\r", "# A remark.\r\rf(encoding=name)\r"),
        (b"a = 1\n\n\nb = '\xff'\n", None),
        (b"# coding: nothing\n", None),
        (b"# coding: hex\n", None),
    ],
)
def test_files_are_decoded_as_python_does(project, root, data, text):
    (root / "a.py").write_bytes(data)
    source = project.source(root / "a.py")
    assert (source and source.tree.text) == text


def test_what_is_not_a_file_is_not_read(project, root):
    (root / "folder.py").mkdir()
    os.mkfifo(root / "pipe.py")
    assert project.source(root / "folder.py") is None
    assert project.source(root / "pipe.py") is None


def test_a_file_past_the_size_limit_is_refused(project, root):
    path = write(root / "big.py", "#" * (MAX_SOURCE_SIZE + 1))
    assert project.source(path) is None
    with pytest.raises(SourceTooLarge, match=r"big\.py .* larger than 16 MB"):
        project.open(path, path.read_text())
    assert project.open(path, "#" * MAX_SOURCE_SIZE).tree.body == []


def test_nothing_is_scanned_up_front(root, monkeypatch):
    for index in range(30):
        write(root / f"p{index}" / "m.py")
    listed = []
    monkeypatch.setattr(folders, "list_entries", lambda each: listed.append(each) or list(os.scandir(each)))
    project = Project([root], None)
    assert listed == []
    project.find_module("p7.m", project.open(root / "main.py", ""))
    assert {each for each in listed if each.is_relative_to(root)} == {root, root / "p7"}


def test_the_walk_passes_over_ignored_files_and_environments(project, root):
    write(root / ".gitignore", "\ufeffbuild/\r\n*_pb2.py\n!\n[z-a]\n/top.py\n")
    write(root / "sub" / ".gitignore", "!keep_pb2.py\n")
    write(root / "env" / "pyvenv.cfg")
    kept = ["a.py", "a.pyi", "sub/keep_pb2.py", "sub/top.py"]
    for name in [*kept, "top.py", "sub/x_pb2.py", "sub/build/b.py", "env/bin/c.py", ".git/d.py", "e.txt"]:
        write(root / name)
    assert list(project.workspace_files()) == [root / name for name in kept]
    assert project.workspace_is_complete()
    write(root / "sub" / "z.py")
    assert list(project.workspace_files())[-1] == root / "sub" / "z.py"


def test_the_walk_is_bounded(project, root, monkeypatch):
    monkeypatch.setattr(workspace, "MAX_WORKSPACE_FILES", 3)
    for index in range(9):
        write(root / f"m{index}.py")
    assert len(list(project.workspace_files())) == 3
    assert not project.workspace_is_complete()


def test_a_mention_is_sought_in_buffers_and_in_other_spellings(project, root):
    for name, text in {"a": "fit()", "b": "ﬁt()", "c": "other()", "d": "fit()"}.items():
        write(root / f"{name}.py", text)
    project.open(root / "d.py", "gone()")
    project.open(root / "e.py", "fit()")
    assert [name for name in "abcde" if project.mentions(root / f"{name}.py", "fit")] == ["a", "b", "e"]


def test_a_file_can_be_looked_at_without_loading_it(project, root):
    write(root / "pkg" / "__init__.py")
    path = write(root / "pkg" / "mod.py", "a = 1\n")
    os.utime(path, (1000, 1000))
    stamps = [project.stamp(path), project.stamp(path)]
    assert (project.text_of(path), project.module_name(path)) == ("a = 1\n", "pkg.mod")
    for change in (write, project.open, project.change):
        change(path, f"a = {len(stamps)}\n")
        assert project.text_of(path) == f"a = {len(stamps)}\n"
        stamps.append(project.stamp(path))
    assert len(set(stamps)) == 4
    assert project.text_of(root / "absent.py") is None


def test_the_stubs_belong_to_every_session_wherever_they_lie(root, tmp_path, monkeypatch):
    stubs = tmp_path / "extension/bundled/typeshed_client/typeshed"
    monkeypatch.setattr(typeshed, "stubs_folder", lambda: stubs)
    with Session(root, trusted=False) as session:
        assert session.has_library_file(stubs / "builtins.pyi")
        assert not session.has_library_file(root / "typeshed_client/a.py")
