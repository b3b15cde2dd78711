"""The torch calls that cannot run as they are written: they need a device, data, a graph or weights."""

from __future__ import annotations

from typing import Any

import torch

from livetype.worker.libraries.torch import SOME_DEVICE, data
from livetype.worker.libraries.torch.hollow import hollow, is_hollow
from livetype.worker.rehearsal.adapter import Declined, Proceed, Rule, Step, TensorView
from livetype.worker.rehearsal.frameworks import (
    IdentitySet,
    argument,
    invent,
    is_large_array,
    leaves,
    map_leaves,
    module_of,
    numpy_like,
    proceed_with,
    reads_arrays,
    rule_table,
    skip,
)

AS_THEY_ARE = IdentitySet()  # Stand-ins whose need of a gradient, or whose device, is the user's.


def dtype_name(dtype: Any) -> str:
    return str(dtype).rpartition(".")[2]


def rule_for(step: Step) -> Rule | None:
    receiver = step.receiver
    if isinstance(receiver, (torch.optim.Optimizer, torch.optim.lr_scheduler.LRScheduler)):
        return _OPTIMIZER_RULES.get(step.name, invent) if step.op == "call" else invent
    if step.op == "attr":
        if isinstance(receiver, torch.Tensor):
            return _TENSOR_ATTRIBUTE_RULES.get(step.name)
        is_shuffled = isinstance(receiver, torch.utils.data.Subset) and step.name == "indices"
        return invent if is_shuffled or (step.name == "training" and _is_module(receiver)) else None
    if step.op != "call":
        return None
    if reads_arrays(step):
        return _foreign
    if isinstance(receiver, torch.Tensor):
        return _TENSOR_RULES.get(step.name)
    if receiver is not None:
        return _MODULE_RULES.get(step.name) if _is_module(receiver) else None
    return _function_rule(step)


def _is_module(value: Any) -> bool:
    return isinstance(value, torch.nn.Module)


def _function_rule(step: Step) -> Rule | None:
    module = module_of(step.function)
    if module == "builtins":
        return data.iterate if step.name in ("iter", "next", "list", "tuple") else None
    if module == "torch.nn.init" and step.name.endswith("_"):
        return _initialise
    return _FUNCTION_RULES.get(step.name) if module.startswith("torch") else None


def drop_device(step: Step) -> None:
    """No device changes a dtype or a size, and the worker has only the processor."""
    if "device" in step.kwargs or "pin_memory" in step.kwargs:
        is_loader = step.name == "DataLoader"
        if module_of(step.function).startswith("torch") and not is_loader:
            step.device = _device_name(step.kwargs.get("device"))
            step.kwargs = {k: v for k, v in step.kwargs.items() if k not in ("device", "pin_memory")}


def _device_name(device: Any) -> str:
    if device is None or isinstance(device, (torch.dtype, bool)):
        return ""
    is_named = isinstance(device, (str, torch.device)) and str(device).partition(":")[0] in _MOVES.split()
    return str(device) if is_named and str(device) != SOME_DEVICE else "?"


def _to(step: Step, proceed: Proceed) -> Any:
    step.device = step.device or _device_name(argument(step, 0, "device"))
    kept = (torch.dtype, torch.Tensor)
    step.args = tuple(each for each in step.args if isinstance(each, kept))[:1]
    step.kwargs = {name: value for name, value in step.kwargs.items() if name == "dtype"}
    return proceed(step) if step.args or step.kwargs else _itself(step, proceed)


def _itself(step: Step, proceed: Proceed) -> Any:
    step.changes_receiver = False
    step.device = step.name if step.name in _MOVES.split() else step.device
    return step.receiver


def _type(step: Step, proceed: Proceed) -> Any:
    """`x.type(torch.cuda.FloatTensor)` is a conversion and a move."""
    dtype = getattr(argument(step, 0, "dtype"), "dtype", None)
    step.device = "" if isinstance(argument(step, 0, "dtype"), torch.dtype) else "?"
    if isinstance(dtype, torch.dtype):
        return step.receiver.to(dtype)
    step.invented = not step.args and not step.kwargs  # The name that it returns has the device in it.
    return proceed(step)


def _as_numpy(tensor: Any, seed: int) -> Any:
    if is_hollow(tensor):
        return numpy_like(TensorView(dtype_name(tensor.dtype), tuple(tensor.shape)), seed)
    with torch.utils._python_dispatch._disable_current_modes():
        return tensor.detach().resolve_conj().numpy().copy()


def _numpy(step: Step, proceed: Proceed) -> Any:
    """Whether it needs `detach` depends on a `no_grad` that only a stand-in on trial records."""
    if step.receiver in AS_THEY_ARE:
        return proceed(step)
    return _as_numpy(step.receiver, step.seed)


def _tolist(step: Step, proceed: Proceed) -> Any:
    if is_hollow(step.receiver):
        raise Declined("the list would be large")
    return proceed(step)


def _foreign(step: Step, proceed: Proceed) -> Any:
    """Other libraries read a tensor as an array."""

    def readable(value: Any) -> Any:
        is_unreadable = isinstance(value, torch.Tensor) and (is_hollow(value) or value.requires_grad)
        return _as_numpy(value, step.seed) if is_unreadable and value not in AS_THEY_ARE else value

    return proceed_with(step, proceed, readable)


def _from_array(step: Step, proceed: Proceed) -> Any:
    """Converting a large stand-in array would copy it."""
    data = argument(step, 0, "data")
    if not is_large_array(data):
        return proceed(step)
    dtype = step.kwargs.get("dtype") or getattr(step.function, "dtype", None)
    if not isinstance(dtype, torch.dtype):
        dtype = torch.float32 if step.name == "Tensor" else getattr(torch, data.dtype.name)
    return hollow(data.shape, dtype).requires_grad_(bool(step.kwargs.get("requires_grad")))


def _backward(step: Step, proceed: Proceed) -> Any:
    """A stand-in has lost its graph, so only a likeness of it, with none behind it, is tried."""
    tensor = step.receiver
    if argument(step, 0, "gradient") is None and tensor.is_floating_point():
        sizes = [min(each, 2) if type(each) is int else 1 for each in tensor.shape]
        torch.zeros(sizes, requires_grad=True).backward()
    return skip(step, proceed)


def _like(tensor: Any) -> Any:
    return torch.empty_like(tensor, requires_grad=False)


def _gradient(step: Step, proceed: Proceed) -> Any:
    step.others, step.device = (None,), "?"
    return _like(step.receiver)


def _gradients(step: Step, proceed: Proceed) -> Any:
    """A stand-in has lost its graph, but each gradient is like its input."""
    if module_of(step.function) != "torch.autograd" or step.kwargs.get("is_grads_batched"):
        return proceed(step)
    sources = argument(step, 1, "inputs")
    found = tuple(map(_like, leaves(sources if isinstance(sources, torch.Tensor) else list(sources))))
    return map_leaves(lambda each: each.requires_grad_(bool(step.kwargs.get("create_graph"))), found)


def _initialise(step: Step, proceed: Proceed) -> Any:
    step.invented = True
    return argument(step, 0, "tensor")


def _load_state(step: Step, proceed: Proceed) -> Any:
    step.changes_receiver, step.data_dependent = False, True
    return torch.nn.modules.module._IncompatibleKeys(["weight"], ["weight"])


def _call_module(step: Step, proceed: Proceed) -> Any:
    lazy = torch.nn.modules.lazy.LazyModuleMixin
    if not any(isinstance(each, lazy) for each in step.receiver.modules()):
        step.changes_receiver = False
    if isinstance(step.receiver, torch.nn.RNNBase) and step.args and isinstance(step.args[0], torch.Tensor):
        return _recur(step, proceed)
    return proceed(step)


def _recur(step: Step, proceed: Proceed) -> Any:
    """One time step shows the shapes of all."""
    sequence = step.args[0]
    axis = int(step.receiver.batch_first and sequence.dim() == 3)
    if sequence.dim() < 2 or not sequence.shape[axis]:
        return proceed(step)
    shortened = sequence.narrow(axis, 0, 1)
    outputs, state = proceed_with(step, proceed, lambda each: shortened if each is sequence else each)
    return outputs.repeat_interleave(sequence.shape[axis], axis), state


def _pack(step: Step, proceed: Proceed) -> Any:
    """The lengths are data: in one scenario every sequence is full, and in the others all are short."""
    padded, is_batch_first = argument(step, 0, "input"), argument(step, 2, "batch_first")
    steps, batch = padded.shape[1::-1] if is_batch_first else padded.shape[:2]
    steps = 1 if step.seed else steps
    order = None if argument(step, 3, "enforce_sorted", True) else torch.arange(batch)
    step.invented = True
    data = padded.new_empty(steps * batch, *padded.shape[2:])
    return torch.nn.utils.rnn.PackedSequence(data, torch.tensor([batch] * steps), order, order)


def _one_hot(step: Step, proceed: Proceed) -> Any:
    """Older versions read the labels even when told how many classes there are, which loses every size."""
    labels, count = argument(step, 0, "tensor"), argument(step, 1, "num_classes", -1)
    is_plain = isinstance(labels, torch.Tensor) and labels.dtype is torch.int64 and type(count) is int
    if torch.__version__ >= "2.6" or not is_plain or count < 1:
        return proceed(step)
    return (labels.unsqueeze(-1) == torch.arange(count)).long()


_MOVES = "cuda cpu xpu mps"
_TENSOR_RULES = rule_table(
    [
        ("to", _to),
        (_MOVES + " pin_memory", _itself),
        ("type", _type),
        ("numpy", _numpy),
        ("tolist", _tolist),
        ("backward", _backward),
        ("retain_grad", skip),
        # A stand-in keeps neither its original's layout nor its place.
        ("is_contiguous stride storage_offset data_ptr get_device is_pinned", invent),
    ]
)
_TENSOR_ATTRIBUTE_RULES = rule_table(
    [("grad", _gradient), ("device is_cuda is_cpu is_mps is_meta is_leaf requires_grad", invent)]
)
_MODULE_RULES = rule_table(
    [
        ("to", _to),
        (_MOVES + " to_empty", _itself),
        ("zero_grad", skip),
        ("load_state_dict", _load_state),
        ("__call__ forward", _call_module),
    ]
)
_OPTIMIZER_RULES = rule_table([("step zero_grad load_state_dict", skip)])
_FUNCTION_RULES = rule_table(
    [
        ("tensor as_tensor asarray from_numpy Tensor FloatTensor DoubleTensor LongTensor", _from_array),
        ("grad", _gradients),
        ("backward", skip),
        ("random_split", data.random_split),
        ("pack_padded_sequence", _pack),
        ("one_hot", _one_hot),
    ]
)
