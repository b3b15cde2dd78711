"""PyTorch."""

from __future__ import annotations

from livetype.worker.rehearsal.outline import outline
from livetype.worker.rehearsal.support import Support
from livetype.worker.wire import Node, make
from livetype.worker.words import words

SOME_DEVICE = "cpu:1"  # It stands for one that is not known. No program names it.
_CPU = make("literal", SOME_DEVICE)
_DEVICE_CLASSES = ("builtins.str", "torch.device", "torch._C.device")


def _on_the_cpu(call: Node) -> Node:
    """A device that is not known alters no shape or dtype. An unknown argument of `to` is taken for one."""
    callee, args, keywords = call.parts
    moves = callee.op == "attr" and callee.parts[1] in ("to", "cuda")
    if (moves or outline(callee).path == "torch.device") and args and _is_unknown_device(args[0]):
        args = (_CPU, *args[1:]) if moves else (_CPU,)
    keywords = tuple(
        (name, _CPU if name == "device" and not _is_a_fixed_device(each) else each) for name, each in keywords
    )
    return make("call", callee, args, keywords)


def _is_a_fixed_device(node: Node) -> bool:
    is_made = node.op == "call" and outline(node.parts[0]).path in _DEVICE_CLASSES
    return node.op == "literal" or (is_made and not outline(node).traits)


def _is_unknown_device(node: Node) -> bool:
    if node.op == "attr":
        return bool(node.parts[1] == "device")
    return node.op == "unknown" or (node.op == "instance" and outline(node.parts[0]).path in _DEVICE_CLASSES)


SUPPORT = Support(
    packages=words("torch"),
    refused=words("""
        torch.hub torch.jit torch.onnx torch.export torch.compile torch.compiler torch.distributed
        torch.package torch.multiprocessing torch.profiler torch.library torch.cuda torch.mps torch.xpu
        torch.accelerator torch.backends torch.serialization torch.utils.cpp_extension
        torch.utils.tensorboard torch.utils.model_zoo torch.utils.collect_env torch.utils.benchmark
        torch.utils.data.datapipes torch._dynamo torch._inductor torch.use_deterministic_algorithms
    """),
    not_refused=words("torch.cuda.is_available torch.cuda.device_count torch.cuda.amp"),
    is_framework=True,
    judges=True,
    settings=words("set_default_dtype set_default_tensor_type"),
    warnings=(
        "Using a target size",
        "Implicit dimension choice",
        "dropout option adds dropout after all but",
    ),
    precedence=2,
    adapter=f"{__name__}.adapter",
    adapter_serves=words("torch torchvision torchaudio timm transformers"),
    tensor_classes={"torch.Tensor": "torch"},
    takes_tensors_of="torch",
    harmless=words("load_state_dict save_for_backward"),
    simplify=_on_the_cpu,
    process_modules=words("torch.backends torch.version"),
    asks_the_machine=words("GradScaler get_num_interop_threads get_autocast_dtype"),
    keeps_options=words("torch"),
    own_worker=words("torch torchvision torchaudio timm lightning pytorch_lightning transformers"),
    environment={"HF_HUB_OFFLINE": "1"},
)
