"""Test runners, child processes, DataLoader workers and Jupyter kernels are all recorded."""

import json
import subprocess
import sys

import pytest

from livetype.syntax.notebooks import join_cells
from support.recording import LIVETYPE, classes, named


def test_pytest(project):
    project.write({
        "shop.py": "def total(prices):\n    return sum(prices)\n",
        "test_shop.py": """
            import shop
            def test_total(tmp_path):
                found = shop.total([1.5])
                assert found == 2
        """,
    })  # fmt: skip
    result = project.record(sys.executable, "-m", "pytest", "-q", "-p", "no:asyncio", status=1)
    assert "assert 1.5 == 2" in result.stdout
    assert classes(project.seen("shop.py")) == {(1, "prices"): "list", (2, "return"): "float"}
    assert classes(project.seen("test_shop.py"))[3, "found"] == "float"


def test_child_processes(project, python):
    project.write({"child.py": "value = b''"})
    code = """
        import multiprocessing, subprocess, sys
        def work(item):
            pass
        if __name__ == "__main__":
            subprocess.run([sys.executable, "child.py"])
            child = multiprocessing.get_context("spawn").Process(target=work, args=[1.5])
            child.start(), child.join()
    """
    assert named(project.record_script(code, python), "item").cls == "builtins:float"
    assert classes(project.seen("child.py")) == {(1, "value"): "bytes"}


def test_a_data_loader_with_workers(project):
    project.write({
        "main.py": """
            import torch
            class Spy(torch.Tensor):
                @classmethod
                def __torch_function__(cls, function, *_):
                    print("called", function)
            class Images(torch.utils.data.Dataset):
                def __len__(self):
                    return 10
                def __getitem__(self, index):
                    image = torch.zeros(3, 8, 8)
                    return dict(image=image, label=index)
            for batch in torch.utils.data.DataLoader(Images(), batch_size=4, num_workers=2):
                pass
            spy = torch.Tensor._make_subclass(Spy, torch.zeros(2))
            def double(traced):
                return traced * 2
            print(torch.jit.trace(double, torch.ones(2)).code.count("size"))
        """
    })  # fmt: skip
    assert project.record(sys.executable, "main.py").stdout == "0\n"
    seen = project.seen("main.py")
    assert (named(seen, "image").shape, named(seen, "spy").shape) == ((3, 8, 8), (2,))
    batches = [{key: (each.dtype, each.shape) for key, each in b.entries} for b in named(seen, "batch")]
    assert batches == [{"image": ("float32", (n, 3, 8, 8)), "label": ("int64", (n,))} for n in (4, 2)]


def test_two_runs_at_once_both_land(project):
    code = "import sys\nfirst = 1\nprint(flush=True), input()\nsecond = ''\n"
    project.write({"a.py": code, "b.py": code})
    options = {"cwd": project.root, "stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    runs = [subprocess.Popen([*LIVETYPE, "record", sys.executable, f"{name}.py"], **options) for name in "ab"]
    assert all(each.stdout.readline() for each in runs)
    for each in runs:
        each.communicate(b"\n")
    for file in ("a.py", "b.py"):
        assert classes(project.seen(file)) == {(2, "first"): "int", (4, "second"): "str"}


KERNEL = """
    import json, os, sys
    from jupyter_client.manager import start_new_kernel
    name = {"JPY_SESSION_NAME": os.path.abspath(sys.argv[2])} if sys.argv[2:] else {}
    manager, client = start_new_kernel(env={**os.environ, **name})
    try:
        for cell in json.loads(sys.argv[1]):
            assert client.execute_interactive(cell, timeout=100)["content"]["status"] == "ok", cell
    finally:
        manager.shutdown_kernel(now=True)
"""
CELLS = [
    "kind = int",
    "%pwd\nvalue = kind()\nfor each in [value]:\n    inner = [each]",
    "def f(a):\n    b = a",
]


@pytest.mark.parametrize("by_extension", [False, True], ids=["record", "load_ext"])
def test_a_kernel(project, monkeypatch, by_extension):
    monkeypatch.setenv("IPYTHONDIR", str(project.root.parent / "ipython"))
    project.write({"../kernel.py": KERNEL})
    ran = ["%load_ext livetype", *CELLS, "f(1.5)", "kind = str", CELLS[1], "import sys; sys.settrace(None)"]
    ran += ["after = 1", *["%unload_ext livetype", "unloaded = 1"] * by_extension]
    command = sys.executable, "-c", (project.root / "../kernel.py").read_text(), json.dumps(ran)
    result = project.run(*command) if by_extension else project.record(*command, "study.ipynb")
    assert result.returncode == 0, result.stderr
    text, _ = join_cells(["import os", *CELLS, "after = 1", "unloaded = 1"])
    found = {name: kinds for (_, name), kinds in classes(project.seen("study.ipynb", text)).items()}
    # The cell that was run again shows only its latest values.
    assert found == {
        "kind": "type",
        "value": "str",
        "each": "str",
        "inner": "list",
        "a": "float",
        "b": "float",
        "after": "int",
    }
    assert bool(project.seen("other.ipynb", text)) == by_extension  # That kernel was not told its notebook.
    assert len(project.livetype("record", "--list").stdout.splitlines()) == 1
