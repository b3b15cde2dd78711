"""JAX, Flax and optax through a real worker."""

import pytest

from support.rehearsing import shown

PRELUDE = """
import numpy as np, jax, optax
import jax.numpy as jnp
from flax import linen, nnx
key = jax.random.key(0)
x = jax.random.normal(key, (4, 3))
big = jnp.zeros((100000, 100000))
batch = tensor("jax", "float32", ["batch", 3])
params = {"w": jnp.ones((3, 2)), "b": jnp.ones(2)}
"""


FACTS = {
    "big @ big[0]": "ArrayImpl float32[100000]",
    "batch.sum(axis=1)": "ArrayImpl float32[batch]",
    "jnp.asarray(2.0) * x.astype(jnp.bfloat16)": "ArrayImpl bfloat16[4, 3]",
    "x.at[jnp.diag_indices(3)].set(-jnp.inf).block_until_ready()": "ArrayImpl float32[4, 3]",
    "jnp.asarray(np.zeros((60000, 784)))": "ArrayImpl float32[60000, 784]",
    "jax.random.split(key, 3)": "PRNGKeyArray key<fry>[3]",
    "a, b = jax.random.split(jax.random.PRNGKey(0)); jax.random.uniform(b, (2,))": "ArrayImpl float32[2]",
    # Data is never claimed.
    "x.sum().item()": "float",
    "float(x[0, 0])": "float",
    "np.asarray(x)": "ndarray float32[4, 3]",
    "x[x[:, 0] > 0]": "ArrayImpl float32[?, 3]",
    "jnp.nonzero(x)[0]": "ArrayImpl int32[?]",
    # Transformations.
    "jax.jit(lambda a: a.T)(x)": "ArrayImpl float32[3, 4]",
    "jax.grad(lambda p: (x @ p['w']).sum())(params)['w']": "ArrayImpl float32[3, 2]",
    "jax.value_and_grad(lambda a: (a.sum(), a), has_aux=True)(x)[0][1]": "ArrayImpl float32[4, 3]",
    "jax.vmap(lambda row: jnp.outer(row, row))(x)": "ArrayImpl float32[4, 3, 3]",
    "jax.lax.scan(lambda h, row: (h + row, h.sum()), jnp.zeros(3), x)[1]": "ArrayImpl float32[4]",
    "jax.tree.map(lambda leaf: leaf[None], params)['w']": "ArrayImpl float32[1, 3, 2]",
    "adam = optax.adam(0.1); adam.update(params, adam.init(params))[0]['b']": "ArrayImpl float32[2]",
    # Flax.
    "nnx.Linear(3, 5, rngs=nnx.Rngs(0))(x)": "ArrayImpl float32[4, 5]",
    "nnx.BatchNorm(3, rngs=nnx.Rngs(0))(x)": "ArrayImpl float32[4, 3]",
    "linen.Dense(5)(x)": "ArrayImpl float32[4, 5]",
    "linen.Dropout(0.5)(x, deterministic=False)": "ArrayImpl float32[4, 3]",
    "linen.Dense(5).init(key, x)['params']['kernel']": "ArrayImpl float32[3, 5]",
    "dense = linen.Dense(5); dense.apply(dense.init(key, x), batch)": "ArrayImpl float32[batch, 5]",
    "own = shell(linen.Module(), __call__=lambda a: linen.Dense(2)(a))\n"
    "own.apply(own.init(key, x), x)": "ArrayImpl float32[4, 2]",
    "shell(linen.Module()).param('w', linen.initializers.zeros, (2, 3))": "ArrayImpl float32[2, 3]",
    # Mistakes.
    "x @ x": "shape-mismatch",
    "x + big": "shape-mismatch",
    "x.reshape(5, -1)": "shape-mismatch",
    "nnx.Linear(5, 5, rngs=nnx.Rngs(0))(x)": "shape-mismatch",
    "jax.grad(lambda a: a * 2)(x)": "shape-mismatch",
    "jax.tree.map(lambda a, b: a, params, {'w': x, 'bias': x})": "structure-mismatch",
    "x[x[0]]": "dtype-mismatch",
}


@pytest.mark.parametrize("source", FACTS)
def test_fact(ask, source):
    answer = ask(source)
    assert shown(answer) == FACTS[source], getattr(answer, "message", "")


def test_an_array_has_the_members_of_a_real_one(ask):
    members = ask.members("big")
    assert {"at", "devices", "block_until_ready"} <= members.keys()
    assert "full_lower" not in members


def test_a_model_of_seven_billion_parameters_is_counted(ask):
    assert ask("nnx.Linear(70000, 100000, rngs=nnx.Rngs(0))").parameter_count == 7_000_100_000
