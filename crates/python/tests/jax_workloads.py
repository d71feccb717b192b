"""Whole JAX programs, lowered for a GPU that is not there."""

import jax
import jax.numpy as jnp
from jax.experimental import topologies
from jax.scipy import special

# Multiprocessors, and KiB of shared memory on each: an A100, an H100 and a B200.
CHIPS = {"80": (108, 164), "90": (132, 228), "100": (148, 228)}

# XLA's `GpuTargetConfigProto`.
DESCRIPTION = """
platform_name: "CUDA"
device_description_str: "absent sm_{sm}"
dnn_version_info {{ major: 9 minor: 12 }}
gpu_device_info {{
  cuda_compute_capability {{ major: {major} feature_extension: {extension} }}
  driver_version: "12.9.0" runtime_version: "12.9.0"
  core_count: {multiprocessors} fpus_per_core: 128 clock_rate_ghz: 1.5
  threads_per_warp: 32 threads_per_block_limit: 1024 threads_per_core_limit: 2048
  block_dim_limit_x: 2147483647 block_dim_limit_y: 65535 block_dim_limit_z: 65535
  registers_per_block_limit: 65536 registers_per_core_limit: 65536
  shared_memory_per_block: 49152 shared_memory_per_block_optin: {most_shared}
  shared_memory_per_core: {shared}
  l2_cache_size: 41943040 device_memory_size: 85899345920 memory_bandwidth: 2000000000000
}}
"""


def device(sm):
    """A device that XLA compiles for, and that runs nothing."""
    multiprocessors, kibibytes = CHIPS[sm]
    description = DESCRIPTION.format(
        sm=sm,
        major=int(sm) // 10,
        extension="NONE" if sm == "80" else "ACCELERATED_FEATURES",
        multiprocessors=multiprocessors,
        shared=kibibytes * 1024,
        most_shared=(kibibytes - 1) * 1024,
    )
    jax.devices()  # Loads the CUDA plugin.
    topology = topologies.get_topology_desc(
        platform="cuda", topology="1x1x1", target_config=description
    )
    return topology.devices[0]


def lower(name, sm):
    """The program `name` of this module, for "80", "90" or "100"."""
    sharding = jax.sharding.make_single_device_sharding(device(sm))

    def array(dtype, *shape):
        return jax.ShapeDtypeStruct(shape, dtype, sharding=sharding)

    function, *arguments = globals()[name](array)
    return jax.jit(function).lower(*arguments)


def classifier(array):
    """A training step with dropout and momentum."""

    def loss(layers, images, labels, key):
        hidden = jax.nn.standardize(images) @ layers[0]
        hidden = jax.nn.softplus(hidden) * jax.random.bernoulli(key, 0.8, hidden.shape)
        chances = jax.nn.log_softmax(hidden @ layers[1])
        return -(chances * jax.nn.one_hot(labels, 16)).sum(1).mean()

    def step(layers, speeds, *batch):
        slopes = jax.grad(loss)(layers, *batch)
        speeds = [0.9 * speed + slope for speed, slope in zip(speeds, slopes, strict=True)]
        return [each - 0.01 * speed for each, speed in zip(layers, speeds, strict=True)], speeds

    layers = [array("float32", 256, 128), array("float32", 128, 16)]
    batch = array("float32", 64, 256), array("int32", 64), array("uint32", 2)
    return step, layers, layers, *batch


def histogram(array):
    """Scatters, which become atomic updates, and a table of constants."""

    def count(samples, weights):
        bins = (jnp.array([3, 1, 4, 15, 9, 2, 6, 5])[samples & 7] + samples) % 50
        totals = jnp.zeros(50).at[bins].add(weights)
        peaks = jnp.zeros(50, "int32").at[bins].max(samples)
        return totals / totals.sum(), peaks, jnp.cumsum(totals)

    return count, array("int32", 4096), array("float32", 4096)


def orbits(array):
    """A loop whose body is several kernels."""

    def advance(state, _):
        places, speeds = state
        apart = places[:, None] - places
        pull = apart * jax.lax.rsqrt((apart**2).sum(-1, keepdims=True) + 0.01) ** 3
        speeds = speeds - 0.001 * pull.sum(1)
        return (places + 0.001 * speeds, speeds), jnp.sqrt((speeds**2).sum())

    bodies = array("float32", 128, 3)
    return (lambda *state: jax.lax.scan(advance, state, length=20)), bodies, bodies


def narrow_types(array):
    """Conversions to and from types of 4, 8 and 16 bits."""

    def convert(values, packed):
        scale = jnp.abs(values).max(1, keepdims=True)
        return (values / scale).astype("float8_e4m3fn").T, packed.astype("float16") * 0.25

    return convert, array("bfloat16", 256, 512), array("int4", 128, 256)


def distributions(array):
    """Functions that come from libdevice or from long expansions."""

    def evaluate(x, y):
        return special.erfinv(jnp.sin(x)) + jnp.arctan2(x, y), special.betaln(x[1:], y[1:]) ** 0.3

    return evaluate, array("float32", 8192), array("float32", 8192)
