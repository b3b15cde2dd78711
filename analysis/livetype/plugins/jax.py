"""JAX."""

from __future__ import annotations

from livetype.interp.hooks import Plugin
from livetype.plugins import compilers
from livetype.plugins.registry import model


class Jax(Plugin):
    computes = True
    transforms = (
        "vmap",
        "pmap",
        "grad",
        "value_and_grad",
        "jacfwd",
        "jacrev",
        "jacobian",
        "hessian",
        "vectorize",
    )
    dtype_switches = ("jax_enable_x64", "JAX_ENABLE_X64", "enable_x64")


PLUGIN = Jax()


model("jax:jit", "jax:checkpoint", "jax:remat")(compilers.compiled)
