"""Which file an import means, and which module a file is."""

import os
import sys
import sysconfig
from pathlib import Path

import pytest

from livetype.live.environment import Environment
from livetype.project.project import Project

STDLIB = Path(sysconfig.get_path("stdlib"))
SITE = "work/.venv/lib/site-packages"


@pytest.fixture
def build(tmp_path):
    """Makes the files, and a project whose root is work/ and whose environment is inside it."""

    def build(*files, version=(3, 11), extra_paths=(), **contents):
        for name in (*files, *contents):
            path = tmp_path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(contents.get(name, ""), encoding="utf-8")
        interpreter = Environment(
            executable=Path(sys.executable),
            version=(*version, 0),
            platform="linux",
            prefix=tmp_path / "work/.venv",
            base_prefix=Path(sys.base_prefix),
            stdlib_paths=(STDLIB,),
            site_paths=tuple(tmp_path / each for each in (SITE, *extra_paths)),
            builtin_modules=frozenset(sys.builtin_module_names),
            fingerprint="",
        )
        project = Project([tmp_path / "work"], interpreter)

        def find(name, importer="work/main.py"):
            spec = project.find_module(name, project.open(tmp_path / importer, ""))
            files = spec and [each and os.path.relpath(each, tmp_path) for each in (spec.code, spec.stub)]
            return spec and (spec.origin, *files)

        return project, find

    return build


def test_the_standard_library_has_stubs_and_code(build):
    project, _ = build()
    spec = project.find_module("json.decoder")
    assert (spec.origin, spec.stub.name, spec.code) == ("stdlib", "decoder.pyi", STDLIB / "json/decoder.py")
    assert project.source(spec.stub).name == project.source(spec.code).name == "json.decoder"
    assert project.find_module("sys").code is None
    assert project.find_module("os.path").stub.name == "path.pyi"
    assert project.find_module("json.nothing") is None
    assert all(project.find_module(name) is None for name in ("", "json.", "../json", "a\0b"))


@pytest.mark.parametrize(
    ("name", "has", "lacks"),
    [
        ("annotationlib", (3, 14), (3, 13)),
        ("binhex", (3, 10), (3, 11)),
        ("string.templatelib", (3, 14), (3, 13)),
    ],
)
def test_stubs_follow_the_python_version(build, name, has, lacks):
    parent, _, last = name.rpartition(".")
    for version in (has, lacks):
        project, _ = build(version=version)
        spec = project.find_module(name)
        assert bool(spec and spec.stub) == (last in project.submodules(parent)) == (version == has)


def test_with_no_interpreter_there_are_stubs_and_any_syntax(tmp_path):
    project = Project([], None)
    assert project.find_module("json").stub.exists()
    assert project.open(tmp_path / "a.py", "type A = int\n").tree.errors() == []


def test_installed_packages(build):
    names = ["plain/__init__.py", "plain/fast.cpython-311-x86_64-linux-gnu.so", "single.py", "single.pyi"]
    names += ["lib/__init__.py", "lib/a.py", "lib/b.py", "lib-stubs/__init__.pyi", "lib-stubs/a.pyi"]
    project, find = build(*(f"{SITE}/{each}" for each in names))
    assert find("plain") == ("library", f"{SITE}/plain/__init__.py", None)
    assert find("plain.fast") == ("library", None, None)
    assert find("single") == ("library", f"{SITE}/single.py", f"{SITE}/single.pyi")
    assert find("lib.a") == ("library", f"{SITE}/lib/a.py", f"{SITE}/lib-stubs/a.pyi")
    assert find("lib.b") == ("library", f"{SITE}/lib/b.py", None)
    assert project.submodules("lib") == ["a", "b"]
    assert {"plain", "single", "lib", "main", "json", "sys"} <= set(project.submodules(""))
    assert "lib-stubs" not in project.submodules("")


def test_namespace_packages_span_folders_and_yield_to_regular_ones(build):
    project, find = build(
        f"{SITE}/space/theirs.py", "work/space/ours.py", f"{SITE}/torch/__init__.py", "work/torch/train.py"
    )
    assert find("space.theirs")[0] == "library"
    assert find("space.ours")[0] == "workspace"
    assert project.submodules("space") == ["ours", "theirs"]
    assert find("torch", "work/torch/train.py")[0] == "library"
    assert find("torch.train", "work/torch/other.py") == ("workspace", "work/torch/train.py", None)


def test_workspace_layouts(build):
    _, find = build(
        "work/src/pkg/__init__.py", "work/tools/helper.py", "work/a/src/deep.py", "work/a/near.py"
    )
    assert find("pkg", "work/tests/test_it.py")[1] == "work/src/pkg/__init__.py"
    assert find("helper", "work/tools/run.py")[1] == "work/tools/helper.py"
    assert find("helper") is None
    assert find("near", "work/a/tests/test_it.py")[1] == "work/a/near.py"
    assert find("deep", "work/a/tests/test_it.py")[1] == "work/a/src/deep.py"


def test_who_is_shadowed_by_the_users_files(build):
    project, find = build(
        *("work/random.py", "work/os.py", "work/keras.py", "work/pkg/__init__.py", "work/pkg/types.py"),
        *(f"{SITE}/keras/__init__.py", f"{SITE}/other.py"),
    )
    assert find("random")[0] == find("keras")[0] == "workspace"
    assert (
        find("os")[0] == find("types", "work/pkg/a.py")[0] == find("random", "work/random.py")[0] == "stdlib"
    )
    assert find("keras", "work/keras.py")[0] == find("keras", f"{SITE}/other.py")[0] == "library"
    assert find("random", f"{SITE}/other.py")[0] == project.find_module("random").origin == "stdlib"


def test_editable_installs_are_workspace_and_their_hooks_are_not_run(build, tmp_path):
    trap = f"open({str(tmp_path / 'ran')!r}, 'w')\n"
    mapping = {"mapped": str(tmp_path / "far/lib"), "ns.one": str(tmp_path / "far/one")}
    project, find = build(
        *(
            "by_path/direct/__init__.py",
            "far/lib/__init__.py",
            "far/lib/sub.py",
            "far/one.py",
            "far/h/__init__.py",
        ),
        *("target/thing.py", "target/thing-1.0.dist-info/RECORD"),
        extra_paths=["by_path", "target"],
        **{
            f"{SITE}/a.pth": "import __editable___a_finder; __editable___a_finder.install()\n",
            f"{SITE}/__editable___a_finder.py": f"{trap}MAPPING: dict[str, str] = {mapping!r}\n",
            f"{SITE}/b.pth": "import _b\n",
            f"{SITE}/_b.py": f"{trap}F.map_module('hatched', {str(tmp_path / 'far/h/__init__.py')!r})\n",
            f"{SITE}/c.pth": "import _c\n",
            f"{SITE}/_c.py": "not python (",
        },
    )
    assert find("direct") == ("workspace", "by_path/direct/__init__.py", None)
    assert find("mapped.sub") == ("workspace", "far/lib/sub.py", None)
    assert find("ns.one") == ("workspace", "far/one.py", None)
    assert find("hatched") == ("workspace", "far/h/__init__.py", None)
    assert find("thing")[0] == "library"
    assert project.source(tmp_path / "far/lib/sub.py").name == "mapped.sub"
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("work/main.py", ("main", "", "workspace")),
        ("work/my script.py", ("", "", "workspace")),
        ("work/src/pkg/__init__.py", ("pkg", "pkg", "workspace")),
        ("work/src/pkg/bare/mod.pyi", ("pkg.bare.mod", "pkg.bare", "workspace")),
        ("work/space/größe.py", ("space.größe", "space", "workspace")),
        ("work/my-tools/run.py", ("run", "", "workspace")),
        ("outside/lone/mod.py", ("lone.mod", "lone", "workspace")),
        (f"{SITE}/lib/sub/mod.py", ("lib.sub.mod", "lib.sub", "library")),
        (f"{SITE}/lib-stubs/__init__.pyi", ("lib", "lib", "library")),
        ("work/other-env/site-packages/lib.py", ("lib", "", "library")),
        (STDLIB / "json/tool.py", ("json.tool", "json", "stdlib")),
    ],
)
def test_an_opened_file_knows_its_module(build, tmp_path, path, expected):
    project, _ = build("work/src/pkg/__init__.py", "outside/lone/__init__.py")
    source = project.open(tmp_path / path, "")
    assert (source.name, source.package, source.origin) == expected


def test_only_the_users_code_is_held_to_their_python(build, tmp_path):
    project, _ = build(version=(3, 9))
    paths = ("work/a.py", "work/a.pyi", f"{SITE}/a.py")
    assert [len(project.open(tmp_path / each, "type A = int\n").tree.errors()) for each in paths] == [1, 0, 0]
