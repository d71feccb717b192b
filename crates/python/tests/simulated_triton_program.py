"""Triton programs that check themselves against numpy: `simulated_triton_program.py ARCH COMPILER`."""

import sys

import numpy as np
import triton
import triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor

import ptxc

random = np.random.default_rng(0)


def normal(*shape, dtype="float32"):
    return random.normal(size=shape).astype(dtype)


def reference_softmax(x):
    weights = np.exp(x - x.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)


@triton.jit
def softmax(out, x, columns, width: tl.constexpr):
    lanes = tl.arange(0, width)
    offsets = tl.program_id(0) * columns + lanes
    row = tl.load(x + offsets, lanes < columns, other=-float("inf"))
    weights = tl.exp(row - tl.max(row))
    tl.store(out + offsets, weights / tl.sum(weights), lanes < columns)


def check_softmax():
    x, out = normal(5, 781), np.empty((5, 781), "float32")
    kernel = softmax[(5,)](out, x, 781, 1024)
    np.testing.assert_allclose(out, reference_softmax(x), rtol=1e-5)
    return kernel


@triton.jit
def layer_norm(out, x, gain, bias, columns, width: tl.constexpr):
    lanes = tl.arange(0, width)
    inside, offsets = lanes < columns, tl.program_id(0) * columns + lanes
    row = tl.load(x + offsets, inside, other=0.0).to(tl.float32)
    centred = tl.where(inside, row - tl.sum(row) / columns, 0.0)
    scaled = centred * tl.rsqrt(tl.sum(centred * centred) / columns + 1e-5)
    result = scaled * tl.load(gain + lanes, inside) + tl.load(bias + lanes, inside)
    tl.store(out + offsets, result, inside)


def check_layer_norm():
    x, gain, bias = normal(4, 400, dtype="float16"), normal(400), normal(400)
    out = np.empty(x.shape, "float32")
    kernel = layer_norm[(4,)](out, x, gain, bias, 400, 512)
    wide = x.astype("float64")
    scaled = (wide - wide.mean(1, keepdims=True)) / np.sqrt(wide.var(1, keepdims=True) + 1e-5)
    np.testing.assert_allclose(out, scaled * gain + bias, rtol=1e-5, atol=1e-5)
    return kernel


@triton.jit
def matmul(c, a, b, n, k, a_steps, b_steps, tile: tl.constexpr, depth: tl.constexpr):
    rows = tl.program_id(0) * tile + tl.arange(0, tile)[:, None]
    columns = tl.program_id(1) * tile + tl.arange(0, tile)[None, :]
    total = tl.zeros((tile, tile), c.dtype.element_ty)
    for start in range(0, k, depth):
        inner = start + tl.arange(0, depth)
        left = tl.load(a + rows * a_steps[0] + inner[None, :] * a_steps[1])
        right = tl.load(b + inner[:, None] * b_steps[0] + columns * b_steps[1])
        total = tl.dot(left, right, total, out_dtype=c.dtype.element_ty)
    tl.store(c + rows * n + columns, total)


def check_matmul(dtype="float16", orders="CC", depth=32):
    # Small integers are exact in every type, so any misplaced element shows.
    a, b = (
        random.integers(-4, 5, shape).astype(dtype, order=order)
        for shape, order in zip([(128, 256), (256, 64)], orders, strict=True)
    )
    c = np.empty((128, 64), "int32" if dtype == "int8" else "float32")
    steps = [ptxc.simulator.tensor(factor).stride() for factor in (a, b)]
    kernel = matmul[(2, 1)](c, a, b, 64, 256, *steps, 64, depth)
    np.testing.assert_array_equal(c, a.astype("float64") @ b.astype("float64"))
    return kernel


@triton.jit
def tiled_matmul(c, a, b, k, tile: tl.constexpr):
    row, column = tl.program_id(0) * tile, tl.program_id(1) * tile
    total = tl.zeros((tile, tile), tl.float32)
    for start in range(0, k, tile):
        total = tl.dot(a.load([row, start]), b.load([start, column]), total)
    c.store([row, column], total)


def check_matmul_of_descriptors(**options):
    # No size is a multiple of the tile.
    a, b = (random.integers(-4, 5, shape).astype("float16") for shape in [(150, 200), (200, 72)])
    c = np.empty((150, 72), "float32")
    tile = 64 * options.get("num_ctas", 1)
    views = [TensorDescriptor.from_tensor(ptxc.simulator.tensor(x), [tile] * 2) for x in (c, a, b)]
    kernel = tiled_matmul[(-(-150 // tile), -(-72 // tile))](*views, 200, tile, **options)
    np.testing.assert_array_equal(c, a.astype("float64") @ b.astype("float64"))
    return kernel


@triton.jit
def attention(out, q, k, v, length, scale, tile: tl.constexpr, width: tl.constexpr):
    """Causal. Its descriptors are made in the kernel."""
    head, first = tl.program_id(1) * length * width, tl.program_id(0) * tile
    keys = tl.make_tensor_descriptor(k + head, [length, width], [width, 1], [tile, width])
    values = tl.make_tensor_descriptor(v + head, [length, width], [width, 1], [tile, width])
    rows = first + tl.arange(0, tile)[:, None]
    offsets = head + rows * width + tl.arange(0, width)[None, :]
    queries = tl.load(q + offsets)
    peak = tl.full((tile,), -float("inf"), tl.float32)
    weight, total = tl.zeros((tile,), tl.float32), tl.zeros((tile, width), tl.float32)
    for start in range(0, first + tile, tile):
        scores = tl.dot(queries, keys.load([start, 0]).T) * scale
        scores = tl.where(start + tl.arange(0, tile)[None, :] <= rows, scores, -float("inf"))
        new_peak = tl.maximum(peak, tl.max(scores, 1))
        shares, decay = tl.exp(scores - new_peak[:, None]), tl.exp(peak - new_peak)
        weight, peak = weight * decay + tl.sum(shares, 1), new_peak
        total = tl.dot(shares.to(tl.float16), values.load([start, 0]), total * decay[:, None])
    tl.store(out + offsets, total / weight[:, None])


def check_attention():
    q, k, v = (normal(2, 192, 32, dtype="float16") for _ in range(3))
    out = np.empty(q.shape, "float32")
    kernel = attention[(3, 2)](out, q, k, v, 192, 0.25, 64, 32)
    scores = q.astype("float64") @ k.astype("float64").mT * 0.25
    expected = reference_softmax(np.where(np.tri(192), scores, -np.inf)) @ v
    # The kernel rounds its shares to half precision.
    np.testing.assert_allclose(out, expected, atol=1e-3)
    return kernel


def main(arch, compiler):
    ptxc.simulator.triton(arch=arch, races=True, use_ptxc=False)
    if compiler != "llvm":
        ptxc.triton.install(skip_llvm_optimizer=compiler == "ptxc-alone")
    products = [check_matmul(), check_matmul_of_descriptors(), check_attention()]
    if compiler == "llvm" and arch == "sm_90a":
        # These are what the simulator's own layouts rest on.
        products += [check_matmul(orders="FF", depth=depth) for depth in (16, 64)]
        products += [check_matmul(orders="CF", depth=16), check_matmul("float32", "CF")]
        products += [check_matmul("int8", "CF"), check_matmul_of_descriptors(num_ctas=2)]
    for kernel in products:
        assert ("wgmma.mma_async" in kernel.asm["ptx"]) == (arch == "sm_90a")
    for kernel in [check_softmax(), check_layer_norm(), *products]:
        assert ("Generated by ptxc" in kernel.asm["ptx"]) == (compiler != "llvm")
    assert ("cp.async.bulk.tensor" in products[1].asm["ptx"]) == (arch == "sm_90a")


if __name__ == "__main__":
    main(*sys.argv[1:])
