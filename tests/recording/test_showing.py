"""Recordings fill what inference leaves unknown, override nothing, and prove no error."""

import re
import sys

TRAIN = """\
import pickle
import numpy as np

def step(images, scale):
    scaled = images * scale
    return scaled

for batch in pickle.load(open("batches.pickle", "rb")):
    out = step(batch["image"], batch["weight"])
"""
MAKE = """\
import pickle, numpy as np
rows = [dict(image=np.zeros((n, 3, 8), "float32"), label=np.zeros(n, "int64"), weight=0.5) for n in {sizes}]
pickle.dump(rows, open("batches.pickle", "wb"))
"""


def types(project, file="main.py"):
    """By name, what `livetype types` says last."""
    result = project.livetype("types", "--interpreter", sys.executable, file)
    assert (result.returncode, result.stderr) == (0, "")
    return {
        found[1]: " ".join(found[2].split()) for found in re.finditer(r"\d+  ([\w.]+): (.*)", result.stdout)
    }


def train(project, sizes):
    project.run(sys.executable, "-c", MAKE.format(sizes=sizes))
    project.write({"train.py": TRAIN})
    project.record(sys.executable, "train.py", "--steps", "1")


def test_shapes_flow_into_lines_written_after_the_run(project):
    train(project, [32])
    project.write({"train.py": "# A new line.\n" + TRAIN + "    flat = out.reshape(len(out), -1).T\n"})
    found = types(project, "train.py")
    assert found["batch"].endswith("dict · 3 leaves · recorded from python train.py")
    assert "# float32[32, 3, 8]" in found["images"]
    assert "# float32[24, 32]" in found["flat"]
    project.write({"train.py": TRAIN.replace("batches.pickle", "other.pickle")})
    assert types(project, "train.py")["batch"].startswith(("Any", "Unknown"))


def test_a_size_that_varied_is_not_claimed(project):
    train(project, [32, 5])
    assert re.search(r"# float32\[[^\d,]+, 3, 8\]", types(project, "train.py")["out"])
