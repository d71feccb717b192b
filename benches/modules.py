#!/usr/bin/env python3
"""Writes large modules of XLA and Triton as case folders, for `measure.py --corpus FOLDER`.

usage: modules.py FOLDER

Needs crates/python/requirements-test.txt, and llvm-link-22 on PATH. The programs are the tests'.
"""

import json
import os
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

os.environ.update(JAX_PLATFORMS="cpu", TPU_SKIP_MDS_QUERY="1")
os.environ.setdefault("XLA_FLAGS", "--xla_gpu_autotune_level=0")
TESTS = Path(__file__).parent.parent / "crates/python/tests"
sys.path.append(str(TESTS))

JAX_PROGRAMS = ("classifier", "distributions", "histogram", "narrow_types", "orbits")


def new_case(folder: Path, sm: str) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "case.json").write_text(json.dumps({"sm": sm, "ptx": "8.8"}))
    return folder


def write_xla(root: Path) -> None:
    """XLA dumps a program in parts, which are joined here."""
    lower = runpy.run_path(str(TESTS / "jax_workloads.py"))["lower"]
    for_llvm_22 = runpy.run_path(str(TESTS / "older_ir.py"))["for_llvm_22"]
    for name in JAX_PROGRAMS:
        case = new_case(root / "xla" / name, "sm_80")
        with tempfile.TemporaryDirectory() as dump:
            options = {"xla_dump_to": dump, "xla_dump_emitter_re": "^llvm$"}
            lower(name, "80").compile(compiler_options=options)
            for stage, suffix in (("raw", "ir-no-opt.ll"), ("opt", "ir-with-opt.ll")):
                parts = sorted(Path(dump).glob(f"*{suffix}"))
                for part in parts:
                    part.write_text(for_llvm_22(part.read_text()))
                link = ["llvm-link-22", "-S", *map(str, parts), "-o", str(case / f"{stage}.ll")]
                subprocess.run(link, check=True)


def write_triton(root: Path) -> None:
    from triton_kernels import build

    for name in ("matmul", "attention"):
        for number, sm in ((80, "sm_80"), (90, "sm_90a")):
            case = new_case(root / "triton" / f"{name}-{sm}", sm)
            (case / "opt.ll").write_text(build(name, number).asm["llir"])


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    write_xla(Path(sys.argv[1]))
    write_triton(Path(sys.argv[1]))
