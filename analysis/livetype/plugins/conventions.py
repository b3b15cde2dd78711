"""What is known of libraries before any of them is imported: how people name them."""

from __future__ import annotations

import re

SHOWN_ALIASES = {"tensorflow": "tf", "numpy": "np", "pandas": "pd"}  # In the names of classes.
DOCUMENTED_CLASSES = {"ndarray": "numpy", "DataFrame": "pandas", "Series": "pandas"}
SAME_LIBRARY = {
    "_duckdb": "duckdb",
    "attr": "attrs",
    "jaxlib": "jax",
    "livetype": "directives",
    "_pytest": "pytest",
    "starlette": "fastapi",
    "pytorch_lightning": "lightning",
    "lightning_fabric": "lightning",
}
RUNNERS = ("pytest",)  # They call the user's functions in files that need not import them.

# What a call of an instance reaches. The networks' names come first, as their `__call__` only forwards.
CALL_METHODS = ("forward", "call", "__call__")
TENSOR_CLASSES = ("ndarray", "Tensor", "Array")
WRITABLE_TENSOR_CLASSES = ("ndarray", "Tensor")
# These are met in files that import no library, and on objects whose class is unknown.
TRAINING_CALLS = frozenset({"backward"})
LAYER_ADDERS = frozenset({"add_module"})
MEMBER_ADDERS = LAYER_ADDERS | {"register_buffer"}  # They take the name of an attribute to make.
KEYWORD_ADDERS = frozenset({"annotate", "dict"})  # Each keyword becomes one. A dict may be passed on with **.
BEST_KNOWN = ("numpy", "pandas", "scipy", "sklearn", "torch", "tensorflow", "keras", "jax", "flax")
# What people import as what, which auto-import offers first.
IMPORTED_SUBMODULES = (("nn", "torch"), ("optim", "torch"), ("layers", "keras"))
IMPORT_ALIASES = (
    ("nn", "flax.linen"),
    ("np", "numpy"),
    ("npt", "numpy.typing"),
    ("pd", "pandas"),
    ("pl", "polars"),
    ("pa", "pyarrow"),
    ("xr", "xarray"),
    ("tf", "tensorflow"),
    ("tfds", "tensorflow_datasets"),
    ("jnp", "jax.numpy"),
    ("F", "torch.nn.functional"),
    ("plt", "matplotlib.pyplot"),
    ("mpl", "matplotlib"),
    ("sns", "seaborn"),
    ("px", "plotly.express"),
    ("nx", "networkx"),
    ("sm", "statsmodels.api"),
    ("xgb", "xgboost"),
    ("lgb", "lightgbm"),
    ("tk", "tkinter"),
    ("mp", "multiprocessing"),
    ("ET", "xml.etree.ElementTree"),
)


def with_usual_alias(dotted: str) -> str:
    package, dot, rest = dotted.partition(".")
    return SHOWN_ALIASES.get(package, package) + dot + rest if dot else dotted


# The library whose arrays any frame takes for a column, and how the dtypes that it holds as they are begin.
COLUMN_ARRAYS = "numpy"
COLUMN_DTYPES = ("int", "uint", "float", "bool", "complex", "datetime64", "timedelta64")

# These are known to add no methods to each other's classes.
SELF_CONTAINED = frozenset({
    "PIL", "cv2", "einops", "flax", "jax", "keras", "matplotlib", "numpy", "optax", "pandas", "polars",
    "pytest", "scipy", "seaborn", "sklearn", "statsmodels", "tensorflow", "torch", "torchvision", "yaml",
})  # fmt: skip

# What these functions give, or turn their argument into, also has the members of a class of theirs.
CLASSES_GAINED = {
    "torch:script": ("torch.jit._script", "RecursiveScriptModule"),
    "torch:compile": ("torch._dynamo.eval_frame", "OptimizedModule"),
    "torch:fully_shard": ("torch.distributed.fsdp._fully_shard._fully_shard", "FSDPModule"),
}
CHANGE_CLASS_IN_PLACE = ("torch:fully_shard",)
ADD_NOTHING_ELSE = frozenset(
    {"torch:compile", "torch:save", "torch:DataLoader", "torch:DataParallel", "torch:DistributedDataParallel"}
)

# Parts of the names of the layers and functions that take a signal, and of those that take a sequence.
_ON_SIGNALS = re.compile(
    r"[Cc]onv(?!ert)|[Pp]ool|Norm\dd|GroupNorm|Upsampl|UpSampl|interpolate|Pad\dd|PixelShuffle"
)
_ON_SEQUENCES = re.compile(r"Linear|Dense|Embed|LayerNorm")
_SPATIAL_AXES = {3: ("T",), 4: ("H", "W"), 5: ("D", "H", "W")}


def with_channels_first(name: str, rank: int) -> tuple[str, ...]:
    """What a layer or a function of that name takes each axis for, if it shows that."""
    if rank in _SPATIAL_AXES and _ON_SIGNALS.search(name):
        return ("N", "C", *_SPATIAL_AXES[rank])
    return ("N", "T", "") if rank == 3 and _ON_SEQUENCES.search(name) else ()


def with_channels_last(name: str, rank: int) -> tuple[str, ...]:
    roles = with_channels_first(name, rank)
    return (roles[0], *roles[2:], roles[1]) if roles[1:2] == ("C",) else roles


AXIS_ROLES = {"torch": with_channels_first}

# The packages that go with each framework. Each framework takes seconds and hundreds of megabytes to load.
FRAMEWORKS = {
    "torch": ("torch", "torchvision", "torchaudio", "timm", "lightning", "pytorch_lightning"),
    "tensorflow": ("tensorflow", "keras", "tf_keras", "tensorflow_datasets"),
    "jax": ("jax", "jaxlib", "flax", "optax"),
}

# A method of a library's class that calls one of the subclass's, with a context ahead of its own arguments.
RELAYS = {("torch:Function", "apply"): "forward"}
