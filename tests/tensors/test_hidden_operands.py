"""Random chains of operations on operands that are partly hidden. Every claim must hold in a real run."""

import random

import gast
import numpy as np
import pytest
import torch

from livetype.ide.diagnostics.reporting import diagnostics
from livetype.syntax.nodes import walk
from livetype.values.kinds import is_uncertain, options, tensor_of
from support.editor import editor_with_workers

SEEDS = [*range(40), 42, 89, 127, 212, 226, 291, 460, 556, 558, 853]  # The later ones each showed a fault.
STEPS = 4
HEAD = """\
import numpy as np, torch
import torch.nn.functional as F
from jaxtyping import Bool, Float32, Float64, Int64
from torch import nn
"""
# `{a}` is the latest result, `{b}` a new operand, `{n}` a hidden int, and `{c}` the second size of `{a}`.
SHARED = [
    "{a} + {b}", "{b} * {a}", "{a} @ {b}", "{a}[{b}]", "{a}[{b}]", "{a}[{n}]", "{a}[:, :{n}]",
    "{a}[..., None]",
    "{a}.sum({n})", "{a}.swapaxes({n}, 0)", "{a}.reshape({n}, -1)", "{a}.squeeze()", "{a} > {b}", "{a}[0]",
]  # fmt: skip
OPERATIONS = {
    "torch": [
        *SHARED, "{a}.to({b})", "{a}.transpose({n}, -1)", "{a}.unsqueeze({n})", "{a}.flatten(1)",
        "nn.BatchNorm1d({c})({a})", "nn.Conv2d({c}, 4, 3, 2)({a})", "nn.Conv2d({c}, 4, 1, 16)({a})",
        "F.max_pool2d({a}, 2)", "torch.cat([{a}, {b}])", "torch.stack([{a}, {b}], {n})", "{a}.expand_as({b})",
        "torch.where({b}, {a}, 0)", "{a}.mean(1, keepdim=True)", "{a}.type_as({b})", "{a}.squeeze(0)",
    ],
    "numpy": [
        *SHARED, "np.convolve({a}, {b}, 'valid')", "np.polyfit({a}, {b}, 1)", "np.concatenate([{a}, {b}])",
        "np.dot({a}, {b})", "np.take({a}, {b})", "np.expand_dims({a}, {n})", "np.outer({a}, {b})", "{a}.T",
    ],
}  # fmt: skip
CLASSES = {"torch": "torch.Tensor", "numpy": "np.ndarray"}
DTYPES = {"float32": "Float32", "float64": "Float64", "int64": "Int64", "bool": "Bool"}


def operand(chance, library, like=()):
    shapes = [like, like[1:], like[:1], (2, *like), like[::-1]] if like and chance.random() < 0.8 else []
    shape = chance.choice(shapes or [tuple(chance.choices([1, 3, 5, 19, 37], k=chance.randint(1, 4)))])
    dtype = chance.choice(["float32", "float32", *DTYPES])
    array = (np.arange(np.prod(shape, dtype=int)).reshape(shape) % 3).astype(dtype)
    return torch.tensor(array) if library == "torch" else np.asarray(array)


def hidden(chance, library, name, value):
    """A statement that says all, some or none of what the value is."""
    cls, dtype = CLASSES[library], DTYPES[str(value.dtype).removeprefix("torch.")]
    some = " ".join(chance.choice(["_", str(size)]) for size in value.shape)
    whole = " ".join(map(str, value.shape))
    annotation = chance.choice(
        ["", f": {cls}", *(f': {dtype}[{cls}, "{sizes}"]' for sizes in ("...", some, whole, whole))]
    )
    return f"{name}{annotation} = HIDDEN[{name!r}]"


def random_chain(seed):
    chance = random.Random(seed)
    library = "numpy" if seed % 3 == 2 else "torch"
    real = {"HIDDEN": {"v0": operand(chance, library)}}
    lines = [hidden(chance, library, "v0", real["HIDDEN"]["v0"])]
    exec(HEAD + lines[0], real)
    for step in range(1, STEPS + 1):
        last = real[f"v{step - 1}"]
        for operation in chance.choices(OPERATIONS[library], k=50):
            other = operand(chance, library, tuple(last.shape))
            real["HIDDEN"] |= {f"b{step}": other, f"n{step}": chance.choice([0, 1, 2, -1])}
            new = [hidden(chance, library, f"b{step}", other)] * ("{b}" in operation)
            new += [f"n{step}{chance.choice(['', ': int'])} = HIDDEN['n{step}']"] * ("{n}" in operation)
            names = {"a": f"v{step - 1}", "b": f"b{step}", "n": f"n{step}", "c": (*last.shape, 1, 1)[1]}
            new.append(f"v{step} = {operation.format(**names)}")
            try:
                exec("\n".join(new), real)
            except Exception:
                continue
            if real[f"v{step}"].shape and 0 < np.prod(real[f"v{step}"].shape) < 10**6:
                break
        else:
            break
        lines += new
    body = "".join(f"    {each}\n" for each in lines)
    return f"{HEAD}def chain(HIDDEN):\n{body}", real


def holds(claim, real):
    dims, shape = claim.dims, tuple(real.shape)
    if dims and dims[0] == "…":
        dims, shape = dims[1:], shape[max(0, len(shape) - len(dims) + 1) :]
    pairs = zip(dims or (), shape, strict=False)
    return (
        claim.dtype in (None, str(real.dtype).removeprefix("torch."))
        and (dims is None or len(dims) == len(shape))
        and all(size == true for size, true in pairs if isinstance(size, int))
    )


@pytest.fixture(scope="module")
def editor(tmp_path_factory):
    yield from editor_with_workers(tmp_path_factory.mktemp("hidden"))


def false_claims(editor, code, real):
    source = editor.load(code)
    yield from (each.message for each in diagnostics(editor.analysis, source))
    given = {}
    for node in walk(source.tree.body[-1]):
        if isinstance(node, gast.Name) and isinstance(node.ctx, gast.Store):
            values = options(editor.analysis.value_of(node))
            if any(map(is_uncertain, values)):  # It is shown as a guess, and so is all that follows.
                return
            claims = [*filter(None, map(tensor_of, values))]
            given[node.id] = " or ".join(map(str, claims))
            if claims and not any(holds(each, real[node.id]) for each in claims):
                line = next(each for each in code.split("\n") if each.lstrip().startswith(node.id)).strip()
                known = {name: each for name, each in given.items() if name in line}
                yield f"{line}: {known}, really {real[node.id].dtype}{list(real[node.id].shape)}"
                return


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seed", SEEDS)
def test_every_claim_holds(editor, seed):
    code, real = random_chain(seed)
    assert list(false_claims(editor, code, real)) == [], code
