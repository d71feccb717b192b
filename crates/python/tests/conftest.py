import json
import os
import subprocess
from pathlib import Path

import pytest

# JAX compiles for a GPU that is not there, and must look for no cloud TPU.
os.environ.update(JAX_PLATFORMS="cpu", TPU_SKIP_MDS_QUERY="1")
os.environ.setdefault("XLA_FLAGS", "--xla_gpu_autotune_level=0")

BUILD = Path(__file__).parents[3] / "target/debug"


@pytest.fixture
def build():
    """Where `cargo build -p ptxc-cli -p ptxc-nvvm` leaves the command and the library."""
    return BUILD


@pytest.fixture
def simulate(tmp_path):
    """Runs launches on f32 buffers through `ptxc run`, which compares those that are `expected`."""

    def run(ptx, launches, inputs, expected):
        buffers = {}
        for role, arrays in (("init", inputs), ("expect", expected)):
            for name, array in arrays.items():
                array.astype("float32").tofile(tmp_path / f"{name}.{role}.bin")
                buffer = buffers.setdefault(name, {"type": "f32", "count": array.size})
                buffer.update({role: f"{name}.{role}.bin", "rtol": 1e-5, "atol": 1e-6})
        case = {"sm": "sm_80", "ptx": "8.0", "buffers": buffers, "launches": launches}
        (tmp_path / "case.json").write_text(json.dumps(case))
        (tmp_path / "kernel.ptx").write_text(ptx)
        command = [BUILD / "ptxc", "run", tmp_path, "--ptx", tmp_path / "kernel.ptx"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr

    return run
