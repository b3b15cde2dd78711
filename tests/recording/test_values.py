"""What is kept of a value, and what never is."""

from livetype.recordings.samples import Seen
from livetype.recordings.store import RecordingStore
from support.recording import classes, named

INT, STR, FLOAT = (Seen(f"builtins:{name}") for name in ("int", "str", "float"))


def test_structure_is_kept_and_data_is_not(project, python):
    project.write({
        "data.json": """{
            "reply": {"user": "secret1", "age": 987654, "tags": ["secret2"]},
            "ages": {"secret3": 987654, "secret4": 9876.54, "secret5": null, "total": 1},
            "mixed": {"secret6@example.org": 1, "secret7@example.org": "x"}
        }"""
    })  # fmt: skip
    code = """
        import argparse, collections, json
        reply, ages, mixed = json.load(open("data.json")).values()
        ages["total"], reply["tags"]
        pair = collections.namedtuple("Pair", "name age")(reply["user"], 1)
        options = argparse.Namespace(name=reply["user"])
        chosen = collections.OrderedDict
        ring = []; ring.append(ring)
        again = ring
    """
    seen = project.record_script(code, python)
    tags = Seen("builtins:list", elements=(STR,))
    assert named(seen, "reply") == Seen(
        "builtins:dict", entries=(("user", STR), ("age", INT), ("tags", tags))
    )
    ages = named(seen, "ages")
    assert (ages.entries, ages.keys, ages.elements[:2]) == ((("total", INT),), (STR,), (INT, FLOAT))
    assert (named(seen, "mixed").entries, named(seen, "mixed").keys) == ((), (STR,))
    assert named(seen, "pair") == Seen("main.py:Pair", items=(STR, INT), fields=("name", "age"))
    assert named(seen, "options").attributes == (("name", STR),)
    assert named(seen, "chosen").identity == "collections:OrderedDict"
    assert named(seen, "again").elements[0].cls == "builtins:list"
    assert "secret" not in project.stored()
    assert "9876" not in project.stored()


def test_none_of_the_programs_code_is_called(project, python):
    project.write({
        "main.py": """
            import collections.abc, enum, unittest.mock
            def loud(name):
                return lambda *_: print("called", name)
            class Meta(type):
                __getattr__ = __eq__ = __hash__ = __repr__ = loud("metaclass")
            HOOKS = "__repr__ __str__ __len__ __iter__ __eq__ __hash__ __bool__ __getattribute__ __getitem__"
            def make(base, meta=type):
                names = {name: loud(name) for name in HOOKS.split() + ["items", "keys", "values"]}
                names.update({name: property(loud(name)) for name in ("__class__", "shape", "_fields")})
                return meta("Loud", (base,), names)
            def take(value):
                held = [value, {"a": value, "b": 1}]
                return value
            for base in (object, dict, list, tuple, set, str, int):
                take(make(base)())
            take(make(object, Meta)()), take(make(object, Meta))
            items = iter([1, 2])
            lazy = (each for each in [1, 2])
            mock = unittest.mock.MagicMock()
            print(list(items), list(lazy), mock.mock_calls)
        """
    })  # fmt: skip
    assert project.record(python, "main.py").stdout == "[1, 2] [1, 2] []\n"
    found = {name: kinds for (_, name), kinds in classes(project.seen("main.py")).items()}
    assert (found["value"], found["lazy"], found.get("mock")) == ("Loud Meta", "generator", None)


def test_a_class_keeps_its_attributes_and_one_without_a_name_its_members(project):
    project.record_script("""
        def make():
            class Plugin(dict):
                __slots__ = ("limit", "unset")
                def run(self): pass
            return Plugin
        plugin = make()()
        plugin.limit = 3
        again = plugin
    """)
    (recording,) = RecordingStore([project.root], print).recordings
    plugin = recording.classes["main.py:make.<locals>.Plugin"]
    assert (plugin.bases, plugin.nest) == (("builtins:dict",), "mapping")
    assert (plugin.members, plugin.attributes) == ({"limit", "unset", "run"}, {"limit": [INT]})


def test_only_the_projects_own_code_is_noted(project):
    project.write({"env/lib/site-packages/library.py": "inside = 1", "../outside.py": "outside = 1"})
    code = "import sys\nsys.path += ['env/lib/site-packages', '..']\nimport library, outside\nown = 1"
    assert classes(project.record_script(code)) == {(2, "sys.path"): "list", (4, "own"): "int"}
    assert "side" not in project.stored()


def test_arrays_and_frames(project):
    project.write({"people.csv": "name,age\nsecret1,987654\nsecret2,3\n"})
    seen = project.record_script("""
        import sqlite3
        import jax, numpy, pandas
        frame = pandas.read_csv("people.csv", dtype={"name": "category"})
        column = frame["age"]
        pivoted = frame.pivot(columns="name", values="age")
        array = numpy.zeros((2, 3), "float32")
        @jax.jit
        def double(traced):
            return traced * 2
        doubled = double(array)
        connection = sqlite3.connect(":memory:")
        connection.row_factory = sqlite3.Row
        row = connection.execute("select 1 as total").fetchone()
    """)
    assert named(seen, "frame").columns == (("name", "category"), ("age", "int64"))
    assert (named(seen, "column").dtype, named(seen, "pivoted").columns) == ("int64", None)
    for name, library in {"array": "numpy", "traced": "jax", "doubled": "jax"}.items():
        value = named(seen, name)
        assert (value.array, value.dtype, value.shape) == (library, "float32", (2, 3))
    assert named(seen, "row").columns == (("total", ""),)
    assert "secret" not in project.stored()
