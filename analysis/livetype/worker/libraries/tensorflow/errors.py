"""The errors of TensorFlow and Keras that no data could avoid, and their wording for the user."""

from __future__ import annotations

import re

from livetype.worker.rehearsal.frameworks import any_of

ERRORS = {
    "structure-mismatch": any_of(r"""
        The two (structures|namedtuples|dictionaries) don't have the same
        expects \d+ input\(s\), but it received
    """),
    "dtype-mismatch": any_of(r"""
        has type (?!\S*float16)\w+ that does not match type (?!\S*float16)
        `x` and `y` must have the same dtype
        Tensor conversion requested dtype
        Cannot convert [\d.]+ to EagerTensor of dtype u?int
        Expected u?int\d+.* got [\d.]+ of type 'float'
        Tensors in list passed to .* have types .* that don't all match
        Value passed to parameter '\w+' has DataType \w+ not in list of allowed values
    """),
    "shape-mismatch": any_of(r"""
        Dimensions must be equal
        Dimension \d+ in both shapes must be equal
        Shapes? must be (at least |at most |equal )?rank
        Shapes \(.*\) and \(.*\) are incompatible
        Cannot reshape a tensor with \d+ elements
        Dimension size must be evenly divisible
        Dimension must be \d+ but is
        Invalid reduction dimension
        Can not squeeze dim
        Index out of range using input dim
        Depth of input \(\d+\) is not a multiple of input depth of filter
        Negative dimension size caused by subtracting .*Conv
        Computed output size would be (zero or )?negative
        Incompatible (input )?shapes
        Dimensions \d+ and \d+ are not compatible
        `labels.shape` must equal `logits.shape`
        Matrix size-incompatible
        Cannot assign value to variable .* Shape mismatch
        is incompatible with the layer: expected (axis|shape|min_ndim|ndim|max_ndim)
        layer requires inputs with matching shapes
        Inputs have incompatible shapes
        The total size of the tensor must be unchanged
        Invalid input shape for input
        must have the same (rank \(ndim\)|shape)
        Cannot broadcast shape
        Inner dimensions .* must be equal
    """),
}

# The names of the worker's nodes and layers, which are not the user's.
_OWN_NAMES = re.compile(
    r""" for '\{\{node .*\)'|\{\{.*\}\} | with name '[^']*'|(?<=layer) ['"][^'"]*['"]|(?<=variable) '[^']*'"""
    r"|<tf\.Tensor '[^']*' |Tensor\(\"[^\"]*\", | and with computed input tensors.*|, name=\w+|\x1b\[[0-9;]*m"
)


def reworded(error: Exception, kind: str) -> str:
    """The line of the message that states the mistake."""
    lines = [line.strip() for line in str(error).splitlines()]
    details = [line.partition(": ")[2] for line in lines if line.startswith("More specifically: ")]
    stated = next(line for line in lines if ERRORS[kind].search(line))
    text = _OWN_NAMES.sub("", " ".join([stated, *(each for each in details if "str=" not in each)]))
    return text.replace(" of layer is", " is").replace(". with input shapes", ", with input shapes")
