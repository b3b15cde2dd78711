"""The errors of torch that no data could avoid."""

from __future__ import annotations

from livetype.worker.rehearsal.frameworks import any_of

# The real kernels' wording, then the meta kernels'.
ERRORS = {
    "dtype-mismatch": any_of(r"""
        (must|to) have the same dtype
        [Ee]xpected scalar type \w+ but found
        Input type \(.*\) and (bias|weight) type \(.*\) should be the same
        Expected tensor for argument #\d 'indices' to have one of the following scalar types
        could not infer output dtype
        RNN input dtype .* does not match weight dtype
        Expected dtype int\S+ for index
        expected predicate to be bool
        result type \S+ can't be cast to the desired output type
        tensors used as indices must be
        Found dtype \w+ but expected
        expected target dtype to be
        one_hot is only applicable to index tensor
        only supports boolean masks
        Only Tensors of floating point and complex dtype can require gradients
        "(\w*softmax|bitwise_\w+)\w*" not implemented for '(Long|Int|Bool|Float|Double)'
    """),
    "argument-type": any_of(r"""
        argument '\w+' \(position \d\) must be Tensor, not (tuple|numpy.ndarray)
    """),
    "shape-mismatch": any_of(r"""
        mat1 and mat2 shapes cannot be multiplied
        must match the (size of tensor|existing size)
        doesn't match the broadcast shape
        is invalid for input of size
        Sizes of tensors must match
        Tensors must have same number of dimensions
        stack expects each tensor to be equal size
        expected input.* to have \d+ channels
        Expected size for first two dimensions of batch2
        size mismatch, got
        inconsistent tensor size
        Dimension out of range
        too many indices for tensor
        Expected input batch_size \(\d+\) to match target
        (Using a target|Target) size \(.*\) (that is different|must be the same)
        0D or 1D target tensor expected
        Given normalized_shape=
        running_mean should contain \d+ elements
        [Ee]xpected \dD .*input
        must be equal to input_size
        has inconsistent (input|hidden)_size
        Expected weight to be a vector of size equal to the number of channels
        The shape of the (\dD attn_mask is|mask .* does not match)
        Expected target size
        Number of dimensions of (repeat dims|tensors must match)
        t\(\) expects a tensor with <= 2 dimensions
        Index tensor must have the same number of dimensions
        must have the same number of spatial dimensions
        [ab] must be 2D
        Expected hidden\S* size
        number of dimensions in the tensor input does not match
        Kernel size can't be greater than actual input size
        Output size is too small
        einsum\(\): (subscript . has size|the number of subscripts|operands do not broadcast)
        split_with_sizes expects split_sizes to sum
        embed_dim must be divisible by num_heads
        _channels must be divisible by (num_)?groups
        was expecting embedding dimension of
        (must be|expected) a (matrix|3D tensor)
        must be batches of square matrices
        Provided sizes .* don't multiply up to
        a Tensor with \d+ elements cannot be converted to Scalar
        a and b must have same reduction dim
        Attempting to broadcast a dimension of length
        Invalid channel dimensions
    """),
}
