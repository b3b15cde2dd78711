"""torch through a real worker."""

import pytest

from support.rehearsing import Rehearsal, shown

PRELUDE = """
import numpy as np, torch, einops
import torch.nn.functional as F
from torch import nn
from torch.utils.data import DataLoader, Dataset, TensorDataset, random_split
x = torch.randn(4, 3)
big = torch.randn(4096, 4096)
batch = tensor("torch", "float32", ["batch", 3])
labels = torch.randint(0, 3, (4,))
"""
PACKED = """
packed = nn.utils.rnn.pack_padded_sequence(torch.rand(4, 30, 300), labels, True, enforce_sorted=False)
out, state = nn.GRU(300, 7)(packed)
"""


FACTS = {
    "torch.zeros(3)": "Tensor float32[3]",
    "nn.Linear(3, 5)(x)": "Tensor float32[4, 5]",
    "nn.Linear(3, 5)(batch)": "Tensor float32[batch, 5]",
    "nn.Linear(3, 5).weight": "Parameter float32[5, 3]",
    "nn.Linear(4096, 9000).weight": "Parameter float32[9000, 4096]",
    "nn.Linear(4096, 9000).double()(big.double())": "Tensor float64[4096, 9000]",
    "torch.zeros(100000, 100000) @ torch.ones(100000)": "Tensor float32[100000]",
    "torch.arange(30000)[:, None] * torch.arange(30000)": "Tensor int64[30000, 30000]",
    "torch.tensor(np.zeros((60000, 784)), dtype=torch.float32)": "Tensor float32[60000, 784]",
    "torch.from_numpy(np.zeros((60000, 784))).float()": "Tensor float32[60000, 784]",
    "nn.Conv2d(3, 64, 7, 2, 3)(torch.rand(8, 3, 224, 224))": "Tensor float32[8, 64, 112, 112]",
    "nn.Conv1d(3, 8, 1, stride=32)(tensor('torch', 'float32', [1, 3, None]))": "Tensor float32[1, 8, ?]",
    "nn.Sequential(nn.Linear(3, 64), nn.Linear(64, 1))(batch)": "Tensor float32[batch, 1]",
    "nn.LazyLinear(2)(x)": "Tensor float32[4, 2]",
    "nn.init.trunc_normal_(big)": "Tensor float32[4096, 4096]",
    # Devices.
    "x.to('cuda:1')": "Tensor float32[4, 3]",
    "x.to(unknown())": "Tensor float32[4, 3]",
    "x.to(torch.device('cuda'), torch.half).cuda()": "Tensor float16[4, 3]",
    "torch.ones(2, device=unknown())": "Tensor float32[2]",
    "nn.Linear(3, 5, device='cuda').cuda().to(instance(torch.device))(x)": "Tensor float32[4, 5]",
    "torch.cuda.is_available()": "bool",
    "x.is_cuda": "bool",
    # Data is claimed only where the source determines it.
    "x.sum().item()": "float",
    "big.argmax().item()": "int",
    "torch.tensor([1, 2]).sum().item()": "int 3",
    "nn.Linear(1, 1)(torch.ones(1)).item()": "float",
    "x.size(0)": "int 4",
    "nn.Linear(3, 5)(x).numpy()": "ndarray float32[4, 5]",
    "big.numpy()": "ndarray float32[4096, 4096]",
    "np.mean(np.asarray(big), axis=0)": "ndarray float32[4096]",
    "x[x.sum(1) > 0]": "Tensor float32[?, 3]",
    "big[big[0] > 0]": "Tensor float32[?, 4096]",
    "labels.unique()": "Tensor int64[?]",
    "torch.where(labels > 0)[0]": "Tensor int64[?]",
    "torch.tensor([1, 1, 2]).unique()": "Tensor int64[2]",
    "F.one_hot(labels)": "Tensor int64[?, ?]",
    "F.one_hot(labels, 7)": "Tensor int64[4, 7]",
    "torch.arange(labels.max())": "Tensor int64[?]",
    "torch.linalg.cholesky(torch.randn(3, 3) * 0)": "Tensor float32[3, 3]",
    # Gradients.
    "nn.Linear(3, 5)(x).sum().backward()": "NoneType None",
    "nn.Linear(3, 5).weight.grad": "Tensor float32[5, 3] | NoneType None",
    "torch.autograd.grad(nn.Linear(3, 1)(x).sum(), [x])[0]": "Tensor float32[4, 3]",
    "torch.optim.SGD(nn.Linear(3, 1).parameters(), lr=0.1).step()": "NoneType None",
    "torch.vmap(lambda row: row.sum())(x)": "Tensor float32[4]",
    "torch.func.grad(lambda a: a.sum())(x)": "Tensor float32[4, 3]",
    # Loaders.
    "element(DataLoader(TensorDataset(x, labels), 2, True, num_workers=4))[0]": "Tensor float32[2, 3]",
    "element(DataLoader(TensorDataset(x, labels), 3))[0]": "Tensor float32[?, 3]",
    "next(iter(DataLoader(TensorDataset(big), 64, pin_memory=True)))[0]": "Tensor float32[64, 4096]",
    "len(DataLoader(TensorDataset(x), 3))": "int 2",
    "own = shell(Dataset(), __len__=lambda: instance(int), __getitem__=lambda i: (x, instance(int)))\n"
    "train, _ = random_split(own, [36, 12])\n"
    "element(DataLoader(train, batch_size=12, shuffle=True))[1]": "Tensor int64[12]",
    "own = shell(Dataset(), __len__=lambda: instance(int), __getitem__=lambda i: x)\n"
    "element(DataLoader(own, batch_size=2))": "Tensor float32[?, 4, 3]",
    # Other corners of the API.
    "out, (h, c) = nn.LSTM(3, 6, 2, batch_first=True)(x[None]); h": "Tensor float32[2, 1, 6]",
    "nn.LSTM(512, 512)(torch.rand(10, 8, 512))[0]": "Tensor float32[10, 8, 512]",
    PACKED + "state": "Tensor float32[1, 4, 7]",
    PACKED + "nn.utils.rnn.pad_packed_sequence(out, batch_first=True)[0]": "Tensor float32[4, ?, 7]",
    "torch.distributions.Categorical(logits=x).sample((2,))": "Tensor int64[2, 4]",
    "torch.distributions.Normal(x, x).log_prob(x)": "Tensor float32[4, 3]",
    "torch.ops.aten.mul.Tensor(x, x)": "Tensor float32[4, 3]",
    "torch.linalg.svd(x).S": "Tensor float32[3]",
    "einops.repeat(x, 'a b -> (a c) b', c=2)": "Tensor float32[8, 3]",
    "nn.Sequential(shell(nn.Module(), forward=lambda x: x.T), nn.Linear(4, 2))(x)": "Tensor float32[3, 2]",
    # Mistakes.
    "x @ x": "shape-mismatch",
    "big @ x": "shape-mismatch",
    "big + x": "shape-mismatch",
    "x.view(5, -1)": "shape-mismatch",
    "torch.cat([x, x.T])": "shape-mismatch",
    "nn.Linear(5, 2)(batch)": "shape-mismatch",
    "nn.Conv2d(8, 64, 3)(torch.rand(8, 3, 224, 224))": "shape-mismatch",
    "F.cross_entropy(x, labels[:2])": "shape-mismatch",
    "einops.rearrange(x, '(a c) b -> a c b', c=3)": "shape-mismatch",
    "nn.Linear(3, 5)(x.double())": "dtype-mismatch",
    "nn.Linear(4096, 5)(big.double())": "dtype-mismatch",
    "nn.Embedding(5, 2)(x)": "dtype-mismatch",
    "big & big": "dtype-mismatch",
    "F.softmax(big, dim=2)": "shape-mismatch",
    "labels.mean()": "dtype-mismatch",
    # Correct for some data, or under autocast.
    "(batch + x)": "Tensor float32[4, 3]",
    "y = x.clone(); y[labels > 0] = torch.ones(2, 3); y": "Tensor float32[4, 3]",
    "nn.Linear(3, 5)(x.half())": "raised",
    "F.binary_cross_entropy(x * 100, x)": "Tensor float32[]",
}


@pytest.mark.parametrize("source", FACTS)
def test_fact(ask, source):
    answer = ask(source)
    assert shown(answer) == FACTS[source], getattr(answer, "message", "")


def test_fake_mode_is_loaded_only_for_sizes_that_depend_on_data():
    with Rehearsal() as rehearsal:

        def has_fake_mode(moment):  # The default makes it a new question, and one for torch's worker.
            found = f"import sys, torch; sys.modules.get('torch._dynamo', [torch, {moment}])"
            return rehearsal.show(found) == "module"

        anything = "import torch; x = tensor('torch', None, None); "
        linear = rehearsal.show(anything + "torch.nn.Linear(5, 8)(x)")
        assert linear == "Tensor float32[\N{HORIZONTAL ELLIPSIS}, 8]"
        assert rehearsal.show(anything + "torch.relu(x)") == "Tensor [...]"
        assert not has_fake_mode(1)
        assert rehearsal.show("import torch; torch.rand(3).nonzero()") == "Tensor int64[?, 1]"
        assert has_fake_mode(2)


def test_a_large_tensor_has_the_members_of_a_real_one(ask):
    assert ask.members("big") == ask.members("x")
    assert "fake_mode" not in ask.members("nn.Linear(4096, 4096).weight")


def test_a_model_of_seven_billion_parameters_is_counted(ask):
    model = ask("nn.TransformerEncoder(nn.TransformerEncoderLayer(8192, 32, 32768), 9)")
    layer = 4 * 8192**2 + 2 * 8192 * 32768 + 32768 + 9 * 8192
    assert model.parameter_count == 9 * layer > 7e9


def test_equal_parameters_count_twice_and_tied_ones_once(ask):
    assert ask("shell(nn.Module(), a=nn.Parameter(x), b=nn.Parameter(x))").parameter_count == 24
    tied = """table, head = nn.Embedding(9, 3), nn.Linear(3, 9, bias=False)
head.weight = table.weight
shell(nn.Module(), table=table, head=head)"""
    assert ask(tied).parameter_count == 27
