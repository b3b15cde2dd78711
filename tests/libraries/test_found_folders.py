import sys

from livetype.engine.deadlines import Deadline
from livetype.ide.completion.lists import completions
from livetype.ide.session import Session
from livetype.project.settings import Settings

CODE = """\
import os
from pathlib import Path
import pandas as pd
folder = Path(os.environ["DATA"])
pd.read_csv(folder / "sales.csv")["absent"]
pd.read_csv(folder / "sales.csv")["#1"]
pd.read_csv(os.path.join(input(), "sales.csv"))["#2"]
pd.read_csv(f"{folder}/2024/sales.csv")["#3"]
pd.read_csv(f"{folder}sales.csv")["#4"]
pd.read_csv(folder / "twice.csv")["#5"]
"""


def test_the_one_file_of_that_name_gives_columns_and_proves_nothing(tmp_path):
    root = tmp_path / "project"
    for name in ("store/sales.csv", "store/twice.csv", "old/twice.csv"):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("region,price\na,1.5\n")
    (root / "main.py").write_text(CODE)
    session = Session(root, Settings(interpreter=sys.executable), cache_folder=tmp_path / "cache")
    try:
        source = session.project.source(root / "main.py")
        session.analysis.begin(Deadline())
        assert session.diagnostics(source) == []
        offered = []
        for number in range(1, 6):
            session.analysis.begin(Deadline())
            listed = completions(session.analysis, source, CODE.index(f"#{number}"))
            offered.append("price" in {each.label for each in listed.items})
        assert offered == [True, True, True, False, False]
    finally:
        session.close()
