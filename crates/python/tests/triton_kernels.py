"""Triton kernels of the kind that users tune, compiled for a GPU that is not there."""

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.language.extra import libdevice


@triton.jit
def softmax(out, x, scale, columns: tl.constexpr):
    offsets = tl.program_id(0) * columns + tl.arange(0, columns)
    row = libdevice.tanh(tl.load(x + offsets)) * scale + 1.0
    weights = tl.exp(row - tl.max(row))
    tl.store(out + offsets, weights / tl.sum(weights))


@triton.jit
def normalize(out, x, scale, columns: tl.constexpr):
    offsets = tl.program_id(0) * columns + tl.arange(0, columns)
    row = tl.load(x + offsets)
    spread = tl.sqrt(tl.sum(row * row)) + tl.rsqrt(scale) + tl.sqrt_rn(scale)
    tl.store(out + offsets, tl.log(tl.abs(row)) / spread + tl.sin(row) + tl.erf(tl.floor(row)))


@triton.jit
def matmul(a, b, c, m, n, k, tile: tl.constexpr, depth: tl.constexpr):
    rows = tl.program_id(0) * tile + tl.arange(0, tile)
    columns = tl.program_id(1) * tile + tl.arange(0, tile)
    total = tl.zeros((tile, tile), tl.float32)
    for start in range(0, k, depth):
        inner = start + tl.arange(0, depth)
        left = tl.load(a + rows[:, None] * k + inner, (rows[:, None] < m) & (inner < k), 0.0)
        right = tl.load(b + inner[:, None] * n + columns, (inner[:, None] < k) & (columns < n), 0.0)
        total = tl.dot(left, right, total)
    inside = (rows[:, None] < m) & (columns < n)
    tl.store(c + rows[:, None] * n + columns, total.to(tl.float16), inside)


@triton.jit
def attention(q, k, v, out, scale, length, tile: tl.constexpr, width: tl.constexpr):
    rows = tl.program_id(0) * tile + tl.arange(0, tile)
    features = tl.program_id(1) * length * width + tl.arange(0, width)
    queries = tl.load(q + rows[:, None] * width + features)
    highest = tl.full((tile,), float("-inf"), tl.float32)
    mass = tl.zeros((tile,), tl.float32)
    total = tl.zeros((tile, width), tl.float32)
    for start in range(0, (tl.program_id(0) + 1) * tile, 64):
        columns = start + tl.arange(0, 64)
        scores = tl.dot(queries, tl.load(k + columns[:, None] * width + features).T) * scale
        scores = tl.where(rows[:, None] >= columns, scores, -1e6)
        higher = tl.maximum(highest, tl.max(scores, 1))
        weights = tl.exp2(scores - higher[:, None])
        decay = tl.exp2(highest - higher)
        mass = mass * decay + tl.sum(weights, 1)
        values = tl.load(v + columns[:, None] * width + features)
        total = tl.dot(weights.to(tl.float16), values, total * decay[:, None])
        highest = higher
    tl.store(out + rows[:, None] * width + features, (total / mass[:, None]).to(tl.float16))


# The types of each kernel's arguments, its constants, and its options.
KERNELS = {
    "softmax": (["*fp32", "*fp32", "fp32"], {"columns": 256}, {}),
    "normalize": (["*fp32", "*fp32", "fp32"], {"columns": 256}, {}),
    "matmul": (["*fp16"] * 3 + ["i32"] * 3, {"tile": 128, "depth": 64}, {"num_warps": 8}),
    "attention": (["*fp16"] * 4 + ["fp32", "i32"], {"tile": 128, "width": 64}, {}),
}


def build(name="softmax", architecture=80, **options):
    types, constants, defaults = KERNELS[name]
    kernel = globals()[name]
    signature = dict(zip(kernel.arg_names, types + ["constexpr"] * len(constants), strict=True))
    # As the JIT finds for the usual tensors and sizes.
    aligned = {(at,): [["tt.divisibility", 16]] for at, kind in enumerate(types) if kind != "fp32"}
    source = triton.compiler.ASTSource(kernel, signature, constants, aligned)
    target = GPUTarget("cuda", architecture, 32)
    return triton.compile(source, target=target, options={**defaults, **options})
