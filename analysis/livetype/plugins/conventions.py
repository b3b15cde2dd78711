"""What is known of libraries before any of them is imported: how people name them."""

from __future__ import annotations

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
