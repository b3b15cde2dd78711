"""How far a value can be trusted, and which functions lower or restore that trust."""

from __future__ import annotations

from typing import Any

from livetype.worker.rehearsal.adapter import Step
from livetype.worker.rehearsal.identity import Identity, covers
from livetype.worker.rehearsal.support import combined, support_for
from livetype.worker.words import matcher, words

# A value's uncertainty is a set of these bits. None set: the source determines the value.
VARIES = 1  # It must be evaluated in each scenario, and only what they agree on is claimed.
INVENTED = 2  # Its numbers and strings are not the user's.
UNCOUNTED = 4  # Nor are the lengths and keys of its containers.
SHAPELESS = 8  # Nor are the sizes of its tensors.
UNTYPED = 16  # Nor are their dtypes.
UNRANKED = 32  # Nor are their ranks.
UNLABELLED = 64  # Nor are the names of its columns.
GUESSED = 128  # Even its class rests on a guess.
OPEN = 256  # A table may have other columns than it is seen to have; anything else may name any.

MADE_UP = VARIES | INVENTED | OPEN
DATA_DEPENDENT = MADE_UP | UNCOUNTED | SHAPELESS
OF_THIS_PROCESS = INVENTED | UNCOUNTED | SHAPELESS
OPAQUE = DATA_DEPENDENT | UNLABELLED | UNTYPED | UNRANKED | GUESSED

# Reading one of these gives the same answer whatever the data.
STRUCTURAL = words("""
    shape size ndim ndims dim ndimension numel nelement len dtype itemsize as_list get_shape num_elements
    is_floating_point is_complex requires_grad n_features_in_ width height
""")

# The sizes of these functions' results depend on the data, often in ways that two scenarios do not show.
_is_data_dependent = matcher(
    words("""
    unique* nonzero flatnonzero argwhere extract compress compressed bincount trim_zeros setdiff1d
    setxor1d intersect1d union1d roots polydiv *trim histogram_bin_edges fromstring frombuffer fromiter
    find_peaks* argrel* null_space orth lstsq masked_select boolean_mask dropna drop_duplicates
    value_counts mode query filter groupby get_dummies pivot* crosstab unstack explode merge merge_* join
    resample asfreq factorize nlargest nsmallest difference intersection union symmetric_difference
    confusion_matrix *_curve classification_report solve_ivp ConvexHull Delaunay Voronoi findContours
    Hough* goodFeaturesToTrack connectedComponents* detect* set frozenset Counter support_* dual_coef_
    *indices_ categories_ levels categories arange
""")
)
# These turn data into the names of columns.
names_columns_by_data = matcher(
    words("get_dummies to_dummies pivot* crosstab unstack T transpose json_normalize")
)
# What these return for a made-up text says nothing about the real one.
PARSERS = words("loads literal_eval sympify parse_expr getattr hasattr eval")

# Real or complex according to the data, or of whatever dtype the labels have.
DTYPE_DEPENDS_ON_DATA = words("""
    eig eigvals roots sqrtm logm real_if_close to_numeric min_scalar_type classes_
""")

# Their results hold whatever was in memory.
UNINITIALISED = words("empty empty_like ndarray masked_all masked_all_like")

_ASKS_THE_PROCESS = matcher(
    words("""
    now utcnow today id hash uuid4 cwd home getsizeof *is_available is_built* *device_count *devices
    default_backend *num_threads get_default_* get_option get_config get_backend is_*_enabled
    get_printoptions getcontext astimezone fromtimestamp timestamp format_help format_usage
    is_cuda is_cpu
""")
)
_PROCESS_ATTRIBUTES = words("""
    __version__ __file__ __path__ version VERSION rcParams options config
""")


def depends_on_data(step: Step, who: Identity) -> bool:
    """Whether the sizes of the result would differ with other data in the inputs."""
    name, own_rule = step.name, support_for(who.package).depends_on_data
    if own_rule is not None and (verdict := own_rule(step, who)) is not None:
        return verdict
    if name == "where":
        return len(step.args) == 1 and not who.is_method
    if name == "getitem":
        index = step.args[1] if len(step.args) == 2 else ()
        parts = index if type(index) is tuple else (index,)
        return any(str(getattr(each, "dtype", "")) == "bool" for each in parts)
    if name in ("histogram", "hist"):
        return any(type(each) is str for each in (*step.args[1:2], step.kwargs.get("bins")))
    return bool(_is_data_dependent(name))


def asks_the_process(name: str, args: tuple[Any, ...], result: Any) -> bool:
    if name in ("type", "index") and args and type(args[0]).__name__ == "device":
        return True
    if _ASKS_THE_PROCESS(name) or (type(result) is str and " at 0x" in result):
        return True
    return bool(args) and type(args[0]) is str and args[0] in ("now", "today")


def belongs_to_the_process(path: str) -> bool:
    """Whether a module's variable, given by its dotted name, may differ in the user's run."""
    return covers(combined().process_modules, path) or path.rpartition(".")[2] in _PROCESS_ATTRIBUTES


def asks_the_machine(step: Step, who: Identity, result: Any) -> bool:
    """A method of a listed class does, unless it only passes a tensor on."""
    listed = support_for(who.package).asks_the_machine
    if step.name in listed:
        return not isinstance(step.function, type)
    is_listed = any(each.__name__ in listed for each in type(step.receiver).__mro__)
    return is_listed and not callable(result) and not hasattr(result, "shape")
