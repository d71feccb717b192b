#!/usr/bin/env python3
"""Each frontend's whole compile time, with its own backend and with ptxc.

usage: frontends.py [--rounds N] [--jax-programs FILE] [numba] [triton] [jax]

Needs the ptxc wheel, built for release, and one of crates/python/requirements-*.txt. Times are CPU
seconds, with those of ptxas: the best of several rounds, in which the two backends take turns.

FILE is by default crates/python/tests/jax_workloads.py. It defines `device(sm)`, `lower(name, sm)`,
and one function for each program.
"""

import argparse
import functools
import inspect
import math
import os
import resource
import runpy
import statistics
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import ptxc

os.environ.update(JAX_PLATFORMS="cpu", TPU_SKIP_MDS_QUERY="1", TRITON_ALWAYS_COMPILE="1")
os.environ.setdefault("XLA_FLAGS", "--xla_gpu_autotune_level=0")
# The programs are those of the tests.
TESTS = Path(__file__).parent.parent / "crates/python/tests"
sys.path.append(str(TESTS))


def cpu_seconds(compile_once: Callable[[], object]) -> float:
    def spent() -> float:
        usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
        return sum(usage.ru_utime + usage.ru_stime for usage in usages)

    before = spent()
    compile_once()
    return spent() - before


def compare(name: str, rounds: int, own: Callable[[], float], ours: Callable[[], float]) -> float:
    times = [(own(), ours()) for _ in range(rounds)]
    before, after = min(each for each, _ in times), min(each for _, each in times)
    print(
        f"{name:36}{before * 1e3:7.0f} ms {after * 1e3:7.0f} ms   {after / before:.2f}", flush=True
    )
    return after / before


def summarize(name: str, ratios: list[float]) -> None:
    print(
        f"{name}: geometric mean {statistics.geometric_mean(ratios):.2f}, at most {max(ratios):.2f}"
    )


def measure_numba(rounds: int) -> None:
    from numba import cuda, float32

    def kernel(values: Any) -> None:
        x = values[cuda.grid(1)]
        values[cuda.grid(1)] = math.exp(-x) * math.sin(x)

    def compile_once() -> object:
        return cuda.compile_ptx(kernel, (float32[::1],), cc=(8, 0))

    # Numba cannot go back to libNVVM, so here the backends do not take turns.
    before = min(cpu_seconds(compile_once) for _ in range(rounds + 1))
    ptxc.numba.install()
    compare("Numba", rounds, lambda: before, lambda: cpu_seconds(compile_once))


def measure_triton(rounds: int) -> None:
    import triton
    from triton_kernels import build

    def time(name: str, architecture: int, skip: bool) -> float:
        if skip:
            ptxc.triton.install(skip_llvm_optimizer=True)
        seconds = cpu_seconds(lambda: build(name, architecture))
        ptxc.triton.uninstall()
        return seconds

    ratios = []
    for name in ("matmul", "attention"):
        for sm in (80, 90, 100):
            own, ours = (functools.partial(time, name, sm, skip) for skip in (False, True))
            ratios.append(compare(f"Triton {name}, sm_{sm}", rounds, own, ours))
    summarize(f"Triton {triton.__version__}, skipping LLVM's optimiser", ratios)


def measure_jax(rounds: int, file: str) -> None:
    import jax

    programs = runpy.run_path(file, run_name="programs")
    functions = (name for name, value in programs.items() if inspect.isfunction(value))
    names = [name for name in functions if name not in ("device", "lower")]

    def time(name: str, compile_lowered: Callable[[Any], object]) -> float:
        jax.clear_caches()
        return cpu_seconds(lambda: compile_lowered(programs["lower"](name, "90")))

    # The first compilation of a process also sets up XLA.
    time(names[-1], ptxc.jax.compile)
    ratios = []
    for name in names:
        own = functools.partial(time, name, lambda lowered: lowered.compile())
        ours = functools.partial(time, name, ptxc.jax.compile)
        ratios.append(compare(f"JAX {name}", rounds, own, ours))
    summarize(f"JAX {jax.__version__}", ratios)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--jax-programs", default=str(TESTS / "jax_workloads.py"))
    parser.add_argument("frontends", nargs="*", default=["numba", "triton", "jax"])
    arguments = parser.parse_args()
    measures: dict[str, Callable[[int], None]] = {
        "numba": measure_numba,
        "triton": measure_triton,
        "jax": lambda rounds: measure_jax(rounds, arguments.jax_programs),
    }
    for frontend in arguments.frontends:
        measures[frontend](arguments.rounds)
