#!/usr/bin/env python3
"""Measures target/release/ptxc beside LLVM 22, whose llc-22, opt-22 and llvm-link-22 are on PATH.

CUDA_HOME holds ptxas and libdevice. Times are CPU seconds, the best of several runs; memory is
measured by GNU time.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import geometric_mean, median

from shapes import SHAPES, copied

ROOT = Path(__file__).resolve().parent.parent
CUDA = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
LIBDEVICE = CUDA / "nvvm/libdevice/libdevice.10.bc"
TRIPLE = "nvptx64-nvidia-cuda"
GROW_SHAPES = ("straight", "diamonds", "loops", "switch", "calls", "kernels", "table", "statuses")

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Cost:
    cpu: float
    wall: float


@dataclass(frozen=True)
class Case:
    name: str
    files: list[Path]
    sm: str = "sm_80"
    ptx: str = "8.7"
    raw: bool = False


def run_once(command: Command) -> Cost:
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, [str(word) for word in command])
    return Cost(usage.ru_utime + usage.ru_stime, time.perf_counter() - start)


def cost(commands: Sequence[Command], runs: int = 3) -> Cost:
    """The best total of commands that run one after another."""
    rounds = [[run_once(command) for command in commands] for _ in range(runs)]
    return Cost(
        min(sum(each.cpu for each in costs) for costs in rounds),
        min(sum(each.wall for each in costs) for costs in rounds),
    )


def cpu_beyond(commands: Sequence[Command], start_up: Sequence[Command], runs: int) -> float:
    """The two take turns, because the machine's speed drifts by more than a small compile takes."""
    pairs = [(cost(commands, 1).cpu, cost(start_up, 1).cpu) for _ in range(runs)]
    return max(min(whole for whole, _ in pairs) - min(idle for _, idle in pairs), 1e-4)


def peak_mebibytes(commands: Sequence[Command]) -> float:
    """A child inherits its parent's peak, so a program smaller than Python must start these."""
    timed = (["time", "--format=%M", *command] for command in commands)
    runs = (subprocess.run(command, capture_output=True, check=True) for command in timed)
    return max(int(run.stderr.split()[-1]) for run in runs) / 1024


class Bench:
    def __init__(self, arguments: argparse.Namespace, scratch: Path) -> None:
        self.arguments = arguments
        self.scratch = scratch
        self.empty = self.written("empty", f'target triple = "{TRIPLE}"\n')

    def written(self, name: str, text: str) -> Case:
        (self.scratch / f"{name}.ll").write_text(text)
        return Case(name, [self.scratch / f"{name}.ll"])

    def cases(self, stages: Sequence[str] = ("opt", "raw")) -> list[Case]:
        found = []
        for manifest in sorted(self.arguments.corpus.glob(f"{self.arguments.only}/case.json")):
            folder, case = manifest.parent, json.loads(manifest.read_text())
            for stage in stages if folder.parent.name != "reports" else ():
                files = sorted(folder.glob(f"{stage}*.ll"), key=lambda path: (len(path.name), path))
                name = f"{folder.parent.name}/{folder.name}:{stage}"
                found += (
                    [Case(name, files, case["sm"], case["ptx"], stage == "raw")] if files else []
                )
        return found

    def ptxc(self, case: Case, threads: int = 1) -> list[Command]:
        target = ["--target", case.sm, "--ptx-version", case.ptx, "--relaxed-atomics"]
        output = ["-o", str(self.scratch / "ours.ptx"), f"--libdevice={LIBDEVICE}"]
        return [[self.arguments.ptxc, *case.files, *target, f"-j{threads}", *output]]

    def llvm(self, case: Case) -> list[Command]:
        flags = ["-O3", f"-mtriple={TRIPLE}", f"-mcpu={case.sm}"]
        flags += [f"-mattr=+ptx{case.ptx.replace('.', '')}"]
        flags += ["-nvptx-short-ptr"] if "p3:32" in case.files[0].read_text() else []
        linked, optimized, ptx = (self.scratch / name for name in ("a.bc", "b.bc", "llvm.ptx"))
        if not case.raw:
            return [["llc-22", *flags, case.files[0], "-o", ptx]]
        return [
            [
                "llvm-link-22",
                "--only-needed",
                "--internalize",
                *case.files,
                LIBDEVICE,
                "-o",
                linked,
            ],
            ["opt-22", *flags, linked, "-o", optimized],
            ["llc-22", *flags, optimized, "-o", ptx],
        ]

    def llvm_start_up(self, raw: bool) -> float:
        return cost(self.llvm(Case("empty", self.empty.files, raw=raw)), 9).cpu

    def versus(self) -> None:
        """CPU time without start-up, and peak memory."""
        speedups = {}
        for case in self.cases():
            empty = replace(case, files=self.empty.files)
            ours = cpu_beyond(self.ptxc(case), self.ptxc(empty), 25)
            llvm = cpu_beyond(self.llvm(case), self.llvm(empty), 7)
            speedups[case.name] = llvm / ours
            peaks = peak_mebibytes(self.ptxc(case)), peak_mebibytes(self.llvm(case))
            memory = f"{peaks[0]:.0f} / {peaks[1]:.0f} MiB"
            print(f"{case.name:40}{speedups[case.name]:6.1f}x faster, memory {memory}", flush=True)
        print(f"mean: {geometric_mean(speedups.values()):.1f}x faster")
        if self.arguments.chart:
            self.arguments.chart.write_text(chart(speedups))

    def small(self) -> None:
        """The median unoptimised module in process, and a whole process that calls libdevice."""
        cases, start = self.cases(["raw"]), self.llvm_start_up(raw=True)
        lines = "".join("\t".join([case.sm, *map(str, case.files)]) + "\n" for case in cases)
        command = ["cargo", "bench", "-q", "--bench", "latency", "--", "--cases-from-stdin"]
        output = subprocess.check_output(command, input=lines, text=True, cwd=ROOT)
        ours = [float(line) for line in output.split()]
        llvm = [cost(self.llvm(case)).cpu - start for case in cases]
        print(
            f"median case: {median(ours) * 1e3:.2f} ms, 1/{median(llvm) / median(ours):.0f} of LLVM"
        )

        sine = (
            "define float @f(float %x) {\n %y = call float @__nv_sinf(float %x)\n ret float %y\n}"
        )
        process = cost(
            self.ptxc(self.written("sine", sine + "\ndeclare float @__nv_sinf(float)")), 30
        )
        print(f"a process: 1/{self.llvm_start_up(raw=False) / process.cpu:.1f} of llc's start-up")

    def threads(self) -> None:
        """Elapsed time on one thread over that on two, with --copies of each function."""
        for case in self.cases():
            text = copied(case.files[0].read_text(), self.arguments.copies)
            many = replace(case, files=self.written("many", text).files + case.files[1:])
            rounds = [[cost(self.ptxc(many, count), 1).wall for count in (1, 2)] for _ in range(15)]
            one, two = map(min, zip(*rounds, strict=True))
            print(f"{case.name:40}{one / two:5.2f}x ({one * 1e3:.0f} ms)", flush=True)

    def growth(self) -> None:
        """Time and memory at size 100,000 over those at 10,000."""
        grow = self.arguments.corpus.parent / "tools/grow"
        for shape in [*SHAPES, *(GROW_SHAPES if grow.exists() else ())]:
            times, peaks = [], []
            for size in (10_000, 100_000):
                with open(self.scratch / "shape.ll", "w") as file:
                    if shape in SHAPES:
                        file.writelines(f"{line}\n" for line in SHAPES[shape](size))
                    else:
                        subprocess.run([grow, shape, str(size)], stdout=file, check=True)
                commands = self.ptxc(Case(shape, [self.scratch / "shape.ll"]))
                times.append(cost(commands, 5).cpu)
                peaks.append(peak_mebibytes(commands))
            growth = f"time {times[1] / times[0]:5.1f}x, memory {peaks[1] / peaks[0]:5.1f}x"
            print(f"{shape:14}{growth} ({times[1]:.2f} s, {peaks[1]:.0f} MiB)", flush=True)

    def cubin(self) -> None:
        """ptxas's time on our PTX over that on LLVM's, and the whole way from IR to cubin."""
        assembling, whole = [], []
        for case in self.cases():
            ours, llvm = cost(self.ptxc(case), 1), cost(self.llvm(case), 1)
            # ptxas does not optimise under `debug`, which llc prints for any line information.
            text = (self.scratch / "llvm.ptx").read_text()
            (self.scratch / "llvm.ptx").write_text(re.sub(r"(\.target \w+), debug", r"\1", text))
            ptxas: Command = [
                CUDA / "bin/ptxas",
                f"-arch={case.sm}",
                "-o",
                self.scratch / "a.cubin",
            ]
            on_ours = cost([[*ptxas, self.scratch / "ours.ptx"]], 2).cpu
            try:
                on_llvms = cost([[*ptxas, self.scratch / "llvm.ptx"]], 2).cpu
            except subprocess.CalledProcessError:
                print(f"{case.name:40}left out: ptxas rejects LLVM's PTX", flush=True)
                continue
            assembling.append(on_ours / on_llvms)
            whole.append((llvm.cpu + on_llvms) / (ours.cpu + on_ours))
            print(
                f"{case.name:40}ptxas {assembling[-1]:5.2f}x, whole {whole[-1]:5.2f}x faster",
                flush=True,
            )
        print(
            f"mean: ptxas {geometric_mean(assembling):.2f}x, whole {geometric_mean(whole):.2f}x faster"
        )


def chart(speedups: dict[str, float]) -> str:
    """A bar for each case, as SVG."""
    scale = 400 / max(speedups.values())
    rows = [
        f'<text x="250" y="{24 * row + 44}" text-anchor="end">{name}</text>'
        f'<rect x="260" y="{24 * row + 31}" width="{scale * speedup:.0f}" height="17" fill="#3572a5"/>'
        f'<text x="{266 + scale * speedup:.0f}" y="{24 * row + 44}">{speedup:.0f}x</text>'
        for row, (name, speedup) in enumerate(speedups.items())
    ]
    size = f'width="720" height="{24 * len(rows) + 40}"'
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    )
    title = (
        '<text x="260" y="18" font-weight="bold">Times faster than LLVM 22, on one thread</text>'
    )
    return "\n".join([opening, f'<rect {size} fill="white"/>', title, *rows, "</svg>\n"])


def main() -> None:
    all_of: list[Callable[[Bench], None]] = [
        Bench.versus,
        Bench.small,
        Bench.threads,
        Bench.growth,
        Bench.cubin,
    ]
    measurements = {each.__name__: each for each in all_of}
    listing = "\n".join(f"  {name:9}{each.__doc__}" for name, each in measurements.items())
    parser = argparse.ArgumentParser(
        description=__doc__, epilog=listing, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("measurement", choices=measurements)
    parser.add_argument("--corpus", type=Path, default=ROOT / "fixtures", help="a folder of cases")
    parser.add_argument("--only", default="*/*", help="a glob over names such as xla/softmax")
    parser.add_argument("--ptxc", type=Path, default=ROOT / "target/release/ptxc")
    parser.add_argument("--copies", type=int, default=1, help="makes larger modules for `threads`")
    parser.add_argument("--chart", type=Path, help="where `versus` writes an SVG chart")
    arguments = parser.parse_args()
    arguments.corpus = arguments.corpus.resolve()
    if not LIBDEVICE.exists():
        sys.exit(f"{LIBDEVICE} is missing; set CUDA_HOME")
    with tempfile.TemporaryDirectory() as scratch:
        measurements[arguments.measurement](Bench(arguments, Path(scratch)))


if __name__ == "__main__":
    main()
