"""Columns and keys from real files, read by the real libraries in a real worker."""

import base64
import gzip
import json
import os
import sqlite3
import sys
import zipfile
import zlib
from contextlib import closing

import gast
import numpy as np
import pandas as pd
import pytest

from livetype.engine.deadlines import Deadline
from livetype.ide.completion.lists import completions
from livetype.ide.diagnostics.fixes import quick_fixes
from livetype.ide.diagnostics.reporting import diagnostics
from livetype.ide.display.hover import hover
from livetype.ide.session import Session
from livetype.project import excerpts
from livetype.project.settings import Settings
from livetype.syntax.nodes import walk
from support.editor import edited, editor_with_workers

SECRET = "s3cr3t-cell"
SALES = f"day,region,units,unit price\n2024-01-01,{SECRET},3,1.5\n2024-01-02,south,4,2.5\n"
COLUMNS = ["day", "region", "units", "unit price"]
START = (
    "import pandas as pd\nimport polars as pl\ndf = pd.read_csv('sales.csv')\nlf = pl.scan_csv('sales.csv')\n"
)


@pytest.fixture(scope="module")
def editor(tmp_path_factory):
    for editor in editor_with_workers(tmp_path_factory.mktemp("data")):
        root = editor.root
        (root / "sales.csv").write_text(SALES)
        frame = pd.read_csv(root / "sales.csv")
        frame.to_parquet(root / "sales.parquet")
        frame.to_feather(root / "sales.feather")
        frame.to_excel(root / "sales.xlsx", index=False)
        frame.to_json(root / "sales.json", orient="records")
        frame.to_json(root / "sales.jsonl", orient="records", lines=True)
        with closing(sqlite3.connect(root / "sales.db")) as connection:
            frame.to_sql("sales", connection, index=False)
        yield editor


def summary(editor, code):
    """Of the last `x` that the code assigns."""
    source = editor.load(code)
    names = (node for chunk in source.tree.body for node in walk(chunk) if isinstance(node, gast.Name))
    last = [node for node in names if node.id == "x" and isinstance(node.ctx, gast.Store)][-1]
    return editor.analysis.summary(editor.analysis.value_of(last))


def columns(editor, code):
    table = summary(editor, code).table
    return [label for label, _ in table.columns] if table else []


def errors(editor, code):
    return [f"{each.code}: {each.message}" for each in editor.ask(diagnostics, code)]


def offered(editor, code):
    return [each.label for each in editor.ask(completions, code).items]


@pytest.mark.parametrize(
    "call",
    [
        "pd.read_parquet('sales.parquet')",
        "pd.read_feather('sales.feather')",
        "pd.read_excel('sales.xlsx')",
        "pd.read_json('sales.json')",
        "pd.read_json('sales.jsonl', lines=True)",
        "pd.read_sql('select * from sales', sqlite3.connect('sales.db'))",
        "pl.read_parquet('sales.parquet')",
        "pl.scan_ipc('sales.feather').collect()",
        "pl.read_ndjson('sales.jsonl').to_pandas()",
        "pl.from_pandas(df)",
        "pyarrow.parquet.read_table('sales.parquet').to_pandas()",
        "pyarrow.csv.read_csv('sales.csv')",
        "duckdb.read_csv('sales.csv').filter('units > 1').df()",
        "duckdb.read_parquet('sales.parquet')",
        "pd.read_csv(Path(__file__).resolve().parent / 'sales.csv')",
        "pd.read_csv(Path(__file__).parents[0].joinpath('sales').with_suffix('.csv'))",
        "pd.read_csv(os.path.join(os.path.dirname(os.path.abspath(__file__)), 'sales.csv'))",
        "pd.read_csv(f'{Path.cwd()}/sales' + '.csv')",
        "(lambda name: pd.read_csv(f'{name}.csv'))('sales')",
    ],
)
def test_formats_and_paths(editor, call):
    imports = "import duckdb, os, pyarrow.csv, pyarrow.parquet, sqlite3\nfrom pathlib import Path\n"
    assert columns(editor, f"{START}{imports}x = {call}") == COLUMNS


ROWS = "".join(f'{row},"é\n{row}",2.5\n' for row in range(20_000))
SAVED = {
    "excel.csv": (b"\xef\xbb\xbf" + SALES.replace("\n", "\r\n").encode(), {}),
    "old-mac.csv": (SALES.replace("\n", "\r").encode(), {}),
    "european.csv": ("prix;année\n1,5;2024\n".encode("cp1252"), {"sep": ";", "encoding": "cp1252"}),
    "wrong-separator.csv": (b"a;b\n1;2\n", {}),
    "titled.csv": (b"Report\n\na,,a\n1,2,3\n", {"skiprows": 2}),
    "headless.csv": (b"1,2\n3,4\n", {"header": None, "names": ["a", "b"], "usecols": ["b"]}),
    "trailing-commas.csv": (b"a,b\n1,2,\n3,4,\n", {}),
    "quoted.csv": (b'"a,\n1"," b "\n1,2\n', {}),
    "long.csv": (f"a,b,c\n{ROWS}".encode(), {}),
    "long-unicode.txt": (
        f"a,b,c\n{ROWS}".replace(",", "\t").encode("utf-16"),
        {"sep": "\t", "encoding": "utf-16"},
    ),
    "long.csv.gz": (gzip.compress(f"a,b,c\n{ROWS}".encode()), {}),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_file_as_saved_has_the_columns_that_the_library_gives(editor, name):
    data, options = SAVED[name]
    (editor.root / name).write_bytes(data)
    listed = "".join(f", {key}={value!r}" for key, value in options.items())
    expected = list(pd.read_csv(editor.root / name, **options).columns)
    assert columns(editor, f"{START}x = pd.read_csv({name!r}{listed})") == expected


@pytest.mark.parametrize(
    ("name", "data", "reader", "why"),
    [
        ("latin.csv", "année\n1\n".encode("cp1252"), "read_csv", "UnicodeDecodeError"),
        ("empty.csv", b"", "read_csv", "EmptyDataError"),
        ("endless.csv", b"a," * excerpts.HEAD_BYTES, "read_csv", "longer than 128 KB"),
        ("broken.csv.gz", b"a,b\n", "read_csv", "BadGzipFile"),
        ("broken.parquet", b"PAR1" + b"\xff" * 40, "read_parquet", "footer"),
        ("expanding.json.gz", gzip.compress(b" " * (8 << 20)), "read_json", "larger than"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_hover_says_why_a_file_was_not_read(editor, name, data, reader, why):
    (editor.root / name).write_bytes(data)
    shown = editor.ask(hover, f"{START}$0x = pd.{reader}({name!r})\nx['any']").markdown
    assert f"`{name}` was not read" in shown
    assert why in shown
    assert errors(editor, f"{START}pd.{reader}({name!r})['any']") == []


def test_only_regular_files_in_the_workspace_are_read(editor):
    (editor.root.parent / "outside.csv").write_text(SALES)
    (editor.root / "link.csv").symlink_to(editor.root.parent / "outside.csv")
    os.mkfifo(editor.root / "pipe.csv")
    for name, why in [("../outside.csv", "outside"), ("link.csv", "outside"), ("pipe.csv", "regular")]:
        table = summary(editor, f"{START}x = pd.read_csv({name!r})").table
        assert table.columns == ()
        assert why in table.origins[0][1]


def test_the_cost_does_not_grow_with_the_file(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.write(SALES.encode())
        file.truncate(10 << 30)
    with zipfile.ZipFile(tmp_path / "huge.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", b"0" * (8 << 20))
    for name in ("huge.csv", "huge.zip"):
        assert len(excerpts.read(tmp_path / name, "head").data) == excerpts.HEAD_BYTES


def test_a_change_on_disk_is_noticed(editor):
    source = editor.load(f"{START}def load():\n    return pd.read_csv('late.csv')\nload()['b']")
    found = []
    for text in (None, "a\n1\n", "a,b\n1,2\n"):
        if text:
            (editor.root / "late.csv").write_text(text)
        editor.project.refresh()
        editor.analysis.begin(Deadline())
        found.append(len(diagnostics(editor.analysis, source)))
    assert found == [0, 1, 0]


@pytest.mark.parametrize(
    ("code", "expected", "is_closed"),
    [
        ("x = df[df.units > 3].assign(z=lambda d: d.units).rename(columns={'z': 'y'})[['y']]", "y", True),
        ("x = df.groupby('region').agg(total=('units', 'sum')).reset_index()", "region total", True),
        ("x = df[['day', 'units']].merge(df[['day', 'units']], on='day')", "day units_x units_y", True),
        ("x = pd.concat([df[['day']], df[['units']]], axis=1).sample(500)", "day units", True),
        ("x = df.melt(id_vars='day', value_vars=['units'])", "day variable value", True),
        ("df.columns = df.columns.str.replace(' ', '_')\nx = df.iloc[:, 2:]", "units unit_price", True),
        ("df['day'] = pd.to_datetime(df['day'])\nx = df[['day']].query('day > @df')", "day", True),
        ("x = df[['day']]\nx.loc[df.units > 1, 'big'] = True\nx = x", "day big", True),
        ("df.index.name = 'row'\nx = df[['day']].reset_index()", "row day", True),
        ("x = pd.get_dummies(df[['day', 'units']], columns=['day'])", "units", False),
        ("x = df[['day']]\nx[input()] = 1\nx = x", "day", False),
        ("x = lf.with_columns(z=pl.col('units') * 2).group_by('day').agg(pl.col('z').sum())", "day z", True),
    ],
)
def test_columns_follow_operations(editor, code, expected, is_closed):
    table = summary(editor, START + code).table
    assert (" ".join(label for label, _ in table.columns), table.is_closed) == (expected, is_closed)


def test_a_column_has_one_dtype(editor):
    assert summary(editor, START + "x = df['unit price'].mean()").type == "np.float64"
    assert summary(editor, START + "x = lf.collect()['units'].max()").type == "int"


@pytest.mark.parametrize(
    "code",
    [
        'df["$0"]',
        'df[["day", "$0"]]',
        'df.loc[:, "$0"]',
        'df.groupby("$0")',
        'df.groupby("day").agg({"$0"})',
        'df.sort_values(by=["day", "$0"])',
        'df.merge(df, on="$0")',
        'pd.merge(df, df, on="$0")',
        'df.dropna(subset=["$0"])',
        'df.drop(columns="$0")',
        'df.plot(x="$0")',
        'df.plot.scatter(y="$0")',
        'lf.select("$0")',
        'lf.filter(pl.col("$0") > 1)',
        'lf.group_by("day").agg(pl.col("$0").sum())',
        'import seaborn as sns\nsns.scatterplot(data=df, hue="$0")',
        'import plotly.express as px\npx.bar(df, x="$0")',
    ],
)
def test_columns_complete(editor, code):
    assert sorted(offered(editor, START + code)) == sorted(COLUMNS)


def test_other_strings_complete_as_they_should(editor):
    assert offered(editor, START + 'df.query("units > 1 and reg$0")') == ["units > 1 and region"]
    assert "`unit price`" in offered(editor, START + 'df.query("$0")')
    assert "units" in offered(editor, START + "df.$0")
    assert "sales.parquet" in offered(editor, START + 'pd.read_parquet("sa$0")')
    assert offered(editor, START + 'pd.read_csv("../$0")') == []
    assert offered(editor, START + 'df.sort_values("day", kind="$0")').count("units") == 0


def test_hover_lists_columns_as_text(editor):
    (editor.root / "marked.csv").write_text("[a](b),```,units\n1,2,3\n")
    shown = editor.ask(hover, START + "$0x = pd.read_csv('marked.csv')").markdown
    assert "````text\n[a](b)  int64\n```     int64\nunits   int64\n````\n\nFrom `marked.csv`" in shown


@pytest.mark.parametrize(
    "code",
    [
        "df['unit']",
        "df.groupby('unit')",
        "df.groupby('day')['unit']",
        "df.loc[:, ['day', 'unit']]",
        "df.query('unit > 1')",
        "df.dropna().merge(df[['day']], on='day').sort_values('unit')",
        "lf.select(pl.col('unit'))",
        "df.to_csv('other.csv')\ndf['unit']",
        "def total(frame):\n    return frame['unit'].sum()\ntotal(df)",
    ],
)
def test_a_missing_column_is_reported(editor, code):
    assert errors(editor, START + code) == ["missing-column: no column 'unit'; did you mean 'units'?"]


def test_a_missing_column_has_a_fix(editor):
    code = START + 'df["Units"]'
    (fix,) = editor.ask(quick_fixes, code, len(code) - 3, len(code) - 3)
    assert edited(code, fix.edits) == START + 'df["units"]'


@pytest.mark.parametrize(
    "code",
    [
        "df.set_index('region').loc['north']",
        "df.set_index('region').drop('north')",
        "df.set_index('region').sort_values('region')",
        "df.set_index('region').T['north']",
        "df.pivot(index='day', columns='region', values='units')['north']",
        "df.select_dtypes('float')['units']",
        "df.loc[:, df.isna().any()]['units']",
        "df[df.columns[df.isna().any()]]['units']",
        "df.columns = df.iloc[0]\ndf['north']",
        "df.columns = input().split()\ndf['north']",
        "df.rename(columns=dict(zip(df.columns, input())))['n']",
        "df.loc[:, input()] = 1\ndf['north']",
        "df.eval('north = units * 2', inplace=True)\ndf['north']",
        "df.apply(lambda row: pd.Series({row.region: 1}), axis=1)['north']",
        "globals()['enrich'](df)\ndf['north']",
        "if 'north' in df.columns:\n    df['north']",
        "try:\n    df['north']\nexcept KeyError:\n    pass",
        "def tidy():\n    df.reset_index(inplace=True)\ndef use():\n    return df['index']",
        "def add(name):\n    df[name] = 1\ndef use():\n    return df['north']",
        "df['north']\ndf.assign(north=1).to_csv('sales.csv')",
        "df['north']\n#- make.py\nwith open('sales.csv', 'w') as file:\n    file.write('north')",
        "lf.collect().to_dummies('region')['region_north']",
    ],
)
def test_a_column_that_may_exist_is_no_error(editor, code):
    assert errors(editor, START + code) == []


def test_in_a_notebook_any_cell_may_add_a_column(editor):
    def found(*texts):
        cells = [{"cell_type": "code", "source": text} for text in (START, *texts)]
        (editor.root / "book.ipynb").write_text(json.dumps({"cells": cells}))
        editor.project.notice([editor.root / "book.ipynb"])
        source = editor.project.source(editor.root / "book.ipynb")
        editor.analysis.begin(Deadline())
        return [each.code for each in diagnostics(editor.analysis, source)]

    assert found("df['total']") == ["missing-column"]
    assert found("df['total']", "df = df.assign(total=1)") == []


def test_the_headers_of_arrays_give_shapes(editor):
    np.save(editor.root / "one.npy", np.zeros((5, 3), "float32"))
    np.savez_compressed(editor.root / "two.npz", labels=np.zeros(7, "int8"))
    assert summary(editor, "import numpy as np\nx = np.load('one.npy')").shapes == ("float32[5, 3]",)
    assert summary(editor, "import numpy as np\nx = np.load('two.npz')['labels']").shapes == ("int8[7]",)


CONFIGS = f"""
#- c.yaml
model: {{dim: 16, token: {SECRET}}}
#- c.json
{{"model": {{"dim": 16, "token": "{SECRET}"}}}}
#- c.toml
model = {{ dim = 16, token = "{SECRET}" }}
#- conf/train.yaml
defaults:
  - model: small
#- conf/model/small.yaml
dim: ${{.base}}
base: 16
token: {SECRET}
"""


@pytest.mark.parametrize(
    "loading",
    [
        "with open('c.yaml') as file:\n    use(yaml.safe_load(file))",
        "use(json.loads(Path('c.json').read_text()))",
        "use(tomllib.load(open('c.toml', 'rb')))",
        "use(OmegaConf.load('c.yaml'))",
        "@hydra.main(config_path='conf', config_name='train')\ndef main(config):\n    use(config)\nmain()",
    ],
)
def test_a_configuration_gives_keys_and_sizes_and_proves_no_error(editor, loading):
    start = "import hydra, json, numpy as np, tomllib, yaml\n"
    start += "from omegaconf import OmegaConf\nfrom pathlib import Path\n"

    def program(body):
        return f"{start}def use(config):\n    {body}\n{loading}{CONFIGS}"

    sized = "x = np.zeros((config['model']['dim'] * 2, 3)).T; x @ np.zeros((6, 6))"
    assert summary(editor, program(sized)).shapes == ("float64[3, 2*dim]",)
    assert "error" not in {each.severity for each in editor.ask(diagnostics, program(sized))}
    token = summary(editor, program("x = config['model']['token']"))
    assert (token.type, token.literal) == ("str", "")
    assert {"dim", "token"} <= {*offered(editor, program("config['model']['$0']"))}


def test_a_configuration_that_does_not_parse_says_so(editor):
    assert (
        "syntax error"
        in summary(editor, "import yaml\nx = yaml.safe_load(open('c.yaml'))\n#- c.yaml\na: [\n").detail
    )


def test_a_large_file_in_a_wide_encoding_has_its_columns(editor):
    (editor.root / "wide.csv").write_bytes(("a,b\n" + "1,2\n" * excerpts.HEAD_BYTES).encode("utf-16-be"))
    assert columns(editor, "import pandas as pd\nx = pd.read_csv('wide.csv', encoding='utf-16-be')") == [
        "a",
        "b",
    ]


LAUGHS = "a0: &a0 [1, 1]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))


@pytest.mark.parametrize(
    ("text", "is_read"),
    [("a: !!python/object/apply:builtins.dict []", False), ("a: " + "[" * 50_000, False), (LAUGHS, True)],
    ids=["object", "nested", "expanding"],
)
def test_hostile_yaml(editor, text, is_read):
    (editor.root / "odd.yaml").write_text(text)
    found = summary(editor, "import yaml\nx = yaml.safe_load(open('odd.yaml'))")
    assert found.type.startswith("dict") == is_read


def test_the_setting_turns_it_off_and_the_cache_holds_no_data(tmp_path):
    root, cache = tmp_path / "project", tmp_path / "cache"
    root.mkdir()
    (root / "sales.csv").write_text(SALES)
    (root / "c.yaml").write_text(f"token: {SECRET}")
    (root / "main.py").write_text(
        "import pandas as pd, yaml\nyaml.safe_load(open('c.yaml'))\n"
        "pd.read_csv('sales.csv', dtype=int)\npd.read_csv('sales.csv').head()['unit']\n"
    )
    counts = []
    session = Session(root, Settings(interpreter=sys.executable), cache_folder=cache)
    for is_on in (True, False):
        session.refresh(Settings(interpreter=sys.executable, data_files=is_on))
        session.analysis.begin(Deadline())
        counts.append(len(session.diagnostics(session.project.source(root / "main.py"))))
    session.close()
    assert counts == [1, 0]
    stored = b""
    for path in cache.rglob("replies.sqlite"):
        with closing(sqlite3.connect(path)) as store:
            stored += b"".join(zlib.decompress(row) for (row,) in store.execute("SELECT reply FROM replies"))
    assert b"read_csv" in stored
    assert b"unit price" not in stored
    assert b"token" not in stored
    assert SECRET.encode() not in stored
    assert base64.b64encode(SALES.encode()) not in stored
