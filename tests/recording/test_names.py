"""A key, a column or an attribute is kept only if it is plainly a name."""

import json
import sys

from livetype.recordings.runs import recordings_folder
from support.recording import named

DATA = {
    "people.csv": "who,illness,visits,unspelt\nsecret_ann,secret_flu,1,2\nsecret_bob,secret_cold,2,3\n",
    "headless.csv": "secret_ann,31\nsecret_bob,42\n",
    "users.json": json.dumps({"secret_ann": 1, "secret_bob": "n/a", "secret_cy": [2]}),
    "keyed.json": json.dumps({"secret_ann": {"years": 3}, "secret_bob": {"years": 4}}),
}
FRAMES = """
    import duckdb, pandas as pd, polars as pl
    people = pd.read_csv("people.csv")
    dummies = pd.get_dummies(people, columns=["illness"])
    turned = people.set_index("who").T.rename_axis(columns=None)
    flat = people.pivot(index="visits", columns="who", values="illness").rename_axis(columns=None)
    chained = pd.read_csv("people.csv").set_index("who").transpose().rename_axis(columns=None)
    made = pd.DataFrame({each: [1] for each in people["who"]})
    records, array, rows = flat.to_dict("records"), flat.to_records(), list(flat.itertuples())
    by_column = people.set_index("who").to_dict()
    flat.to_pickle("flat.pickle")
    again = pd.read_pickle("flat.pickle")
    polar = pl.read_csv("people.csv")
    pivoted = polar.pivot(on="illness", index="visits", values="visits")
    hot = pl.read_csv("people.csv").to_dummies("who")
    query = "PIVOT 'people.csv' ON illness USING sum(visits)"
    queried = duckdb.sql(query).df()
"""
DICTS = """
    import collections, dataclasses, enum, json, types
    def load():
        return json.load(open("users.json"))
    def take(table):
        pass
    users, keyed = load(), json.load(open("keyed.json"))
    twice = [users, load()]
    tallies = [collections.Counter(users.keys()), collections.Counter([*users] * 2)]
    for step in range(3):
        scores = dict.fromkeys(users, step)
        users[max(users)] = step
        take(users)
    space = types.SimpleNamespace(**users)
    class Own:
        def method(self): pass
    own = Own()
    vars(own).update(users)
    same = own
    row = collections.namedtuple("Row", users)(1, 2, 3)
    made = dataclasses.make_dataclass("Made", users)(1, 2, 3)
    member = enum.Enum("Hidden", list(users))(1)
"""


def everything_stored():
    return "".join(path.read_text() for path in recordings_folder().glob("*/*"))


def columns(seen, name):
    return [label for label, _ in named(seen, name).columns or ()]


def keys(value):
    return [key for key, _ in value.entries]


def test_no_cell_becomes_a_column(project):
    project.write(DATA)
    seen = project.record_script(FRAMES)
    assert "secret" not in everything_stored()
    assert columns(seen, "people") == columns(seen, "polar") == ["who", "illness", "visits", "unspelt"]
    assert columns(seen, "dummies") == ["who", "visits", "unspelt"]
    assert (named(seen, "dummies").has_other_columns, named(seen, "people").has_other_columns) == (
        True,
        False,
    )


def test_a_reader_vouches_only_for_a_header(project):
    project.write(DATA)
    code = "import pandas\na = pandas.read_csv('headless.csv')\nb = pandas.read_json('keyed.json')\n"
    seen = project.record_script(code)
    assert (named(seen, "a").shape, named(seen, "b").shape) == ((1, 2), (1, 2))
    assert "secret" not in everything_stored()


def test_no_cell_becomes_a_key_or_an_attribute(project, python):
    project.write(DATA)
    seen = project.record_script(DICTS, python)
    assert (keys(named(seen, "keyed")), named(seen, "row").fields) == ([], ())
    assert "secret" not in everything_stored()


def test_the_flag_keeps_every_name(project):
    project.write(DATA | {"main.py": DICTS})
    assert project.livetype("record", "--keep-names", "--", sys.executable, "main.py").returncode == 0
    assert keys(named(project.seen("main.py"), "keyed")) == ["secret_ann", "secret_bob"]


def test_a_header_is_kept_however_the_reader_is_reached(project):
    project.write({f"{name}.csv": f"{name}1,{name}2\n1,2\n" for name in "abcde"})
    seen = project.record_script("""
        import csv, duckdb, pandas, polars
        from pandas import read_csv as fetch
        def load():
            return fetch("a.csv").dropna()
        a = load().iloc[:1]
        b = pandas.concat([fetch(each) for each in ["b.csv"]])
        c = polars.scan_csv("c.csv").collect()
        connection = duckdb.connect()
        d = connection.execute("select * from 'd.csv'").df()
        for e in csv.DictReader(open("e.csv")):
            pass
    """)
    assert [columns(seen, name) for name in "abcd"] == [[f"{name}1", f"{name}2"] for name in "abcd"]
    assert keys(named(seen, "e")) == ["e1", "e2"]


def test_keys_that_siblings_share_or_the_project_spells_are_kept(project, python):
    project.write({
        "data.json": json.dumps([
            [{"x1": 1, "x2": 2, "secret1": 0}, {"x1": 3, "x2": 4}],
            {"secret2": {"y1": 1, "y2": "a"}, "secret3": {"y1": 2, "y2": "b"}},
            {"rate": 1, "depth": 2, "secret4": "a"},
        ]),
        "lines.txt": '{"z1": 1, "z2": "a"}\n{"z1": 2, "z2": "b"}\n',
        "other.py": "KEY = 'rate'\ndef use(options):\n    return options[KEY], options.get('depth')\n",
    })  # fmt: skip
    code = """
        import json, other
        listed, keyed, options = json.load(open("data.json"))
        for line in open("lines.txt"):
            row = json.loads(line)
    """
    seen = project.record_script(code, python)
    assert keys(named(seen, "listed").elements[0]) == ["x1", "x2"]
    assert keys(named(seen, "keyed").elements[0]) == ["y1", "y2"]
    assert keys(named(seen, "options")) == ["rate", "depth"]
    assert keys(named(seen, "row")[-1]) == ["z1", "z2"]
    assert "secret" not in everything_stored()
