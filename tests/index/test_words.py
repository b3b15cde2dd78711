import pytest

from livetype.index import files
from livetype.index.files import Index
from livetype.project.project import Project


def holders(index, *phrases):
    return sorted(each.stem for each in index.holders(phrases, lambda: None))


@pytest.fixture
def project(tmp_path):
    texts = {"a": "total = mark.slow  # later", "b": "subtotal = 'mark'", "c": "\ufb01t = 'unit price'"}
    for name, text in texts.items():
        (tmp_path / f"{name}.py").write_text(text, encoding="utf-8")
    return Project([tmp_path], None)


@pytest.mark.parametrize(
    ("phrase", "expected"),
    [
        ("total", "a"),
        ("mark", "ab"),
        ("mark.slow", "a"),
        ("later", "a"),
        ("fit", "c"),
        ("unit price", "c"),
        ("%", "abc"),
    ],
)
def test_whole_words_are_found_anywhere(project, phrase, expected):
    assert holders(Index(project), phrase) == list(expected)


def test_a_new_word_reads_no_file_and_an_edit_reads_one(project, tmp_path, monkeypatch):
    index, read, text_of = Index(project), [], project.text_of
    project.open(tmp_path / "a.py", "total = 1")
    assert holders(index, "total") == ["a"]
    monkeypatch.setattr(project, "text_of", lambda path: read.append(path.stem) or text_of(path))
    assert (holders(index, "subtotal"), read) == (["b"], [])
    project.change(tmp_path / "a.py", "subtotal = 1")
    assert (holders(index, "subtotal"), holders(index, "total"), read) == (["a", "b"], [], ["a"])
    project.close(tmp_path / "a.py")
    assert holders(index, "total") == ["a"]


def test_words_follow_the_disk(project, tmp_path):
    index = Index(project)
    assert holders(index, "mark") == ["a", "b"]
    (tmp_path / "a.py").unlink()
    (tmp_path / "d.py").write_text("mark")
    project.notice([tmp_path / "a.py", tmp_path / "d.py"])
    assert holders(index, "mark") == ["b", "d"]
    (tmp_path / "c.py").write_text("mark")
    index.look_again()
    assert holders(index, "mark") == ["b", "c", "d"]


def test_a_second_start_splits_no_text(project, tmp_path_factory, monkeypatch):
    cache = tmp_path_factory.mktemp("cache")
    first, second = Index(project, cache), Index(project, cache)
    assert holders(first, "mark") == ["a", "b"]
    first.close()
    monkeypatch.setattr(files, "words_in", None)
    assert holders(second, "mark") == ["a", "b"]
    second.close()


def test_a_comment_does_not_name_anything(project):
    named = Index(project).files_naming
    assert [each.stem for each in named("total", lambda: None)] == ["a"]
    assert list(named("later", lambda: None)) == []
