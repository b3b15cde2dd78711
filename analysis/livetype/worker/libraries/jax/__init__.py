"""JAX, with Flax and its other companions."""

from __future__ import annotations

from livetype.worker.rehearsal.support import Support
from livetype.worker.words import words

SUPPORT = Support(
    packages=words("jax jaxlib flax optax chex"),
    refused=words("""
        jax.distributed jax.profiler jax.debug jax._src.distributed jax._src.profiler jax._src.config
        jax._src.debugger jax._src.compilation_cache jax.experimental.compilation_cache flax.io
        flax.training.checkpoints flax.metrics flax.configurations
    """),
    is_framework=True,
    precedence=3,
    adapter=f"{__name__}.adapter",
    adapter_serves=words("jax jaxlib flax optax chex"),
    tensor_class="Array",
    tensor_classes={"jax.Array": "jax", "jaxlib.Array": "jax", "jaxlib.ArrayImpl": "jax"},
    takes_tensors_of="jax",
    path_is_not_a_file=words("flax"),
    asks_the_machine=words("""
        process_count process_index process_indices host_count host_id host_ids replicate shard shard_prng_key
        device_put_replicated device_put_sharded make_mesh create_device_mesh create_hybrid_device_mesh
        process_allgather sharding addressable_shards global_shards device_set
    """),
    keeps_options=words("flax"),
    plain_mappings=words("flax"),
    virtual_base=("jax", "Array"),
    own_worker=words("jax jaxlib flax optax equinox chex"),
    environment={"JAX_PLATFORMS": "cpu"},
)
