"""Runs the `cudapy` tests that ship in numba-cuda's wheel, and compares them with not-passing.tsv.

Usage: ptxc simulate --arch sm_90 -- python run.py [--every N] [pytest's arguments]
"""

import argparse
import os
import sys
import tempfile
import zlib
from pathlib import Path

import pytest

NOT_PASSING = Path(__file__).with_name("not-passing.tsv")
PYTEST_ARGUMENTS = [
    *("--quiet", "--tb=no", "--disable-warnings", "--assert=plain", "-p", "no:cacheprovider"),
    # The tests lie below a folder that is no package.
    *("--import-mode=importlib", "-o", "consider_namespace_packages=true"),
    *("--pyargs", "numba.cuda.tests.cudapy"),
]


def name_of(node_id: str) -> str:
    return node_id.rpartition("cudapy/")[2]


class Suite:
    """A test must pass unless it is listed. Those listed as "too large" are not run."""

    def __init__(self, every: int) -> None:
        rows = (line.partition("\t") for line in NOT_PASSING.read_text().splitlines())
        self.listed = {name: cause for name, _, cause in rows}
        self.every = every
        self.passed: dict[str, bool] = {}
        self.reasons: dict[str, str] = {}

    @pytest.fixture(scope="class")
    def initialize_from_pytest_config(self, request: pytest.FixtureRequest) -> None:
        """The tests ask for this, but the wheel leaves out the conftest.py that defines it."""
        request.cls._dump_failed_filechecks = False

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        items[:] = [i for i in items if zlib.crc32(name_of(i.nodeid).encode()) % self.every == 0]

    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        if (cause := self.listed.get(name_of(item.nodeid), "")).startswith("too large"):
            pytest.skip(cause)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        name = name_of(report.nodeid)
        self.passed[name] = self.passed.get(name, True) and report.passed
        if not report.passed:
            crash = getattr(report.longrepr, "reprcrash", None)
            reason = getattr(report, "wasxfail", crash.message if crash else report.longreprtext)
            self.reasons.setdefault(name, f"{report.outcome}: {' '.join(reason.split())[:400]}")

    def unlisted_failures(self) -> list[str]:
        return [f"{name}\t{why}" for name, why in self.reasons.items() if name not in self.listed]

    def listed_passes(self) -> list[str]:
        """These fail no run, since some depend on the user's rights or on installed tools."""
        passing = (name for name in self.listed if self.passed.get(name))
        return [f"{name}\tpasses, but is listed" for name in passing]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--every", type=int, default=1, help="run one test in so many")
    options, rest = parser.parse_known_args()
    suite = Suite(options.every)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        status = pytest.main([*PYTEST_ARGUMENTS, *rest], plugins=[suite])
    failures = suite.unlisted_failures()
    total = f"{sum(suite.passed.values())} of {len(suite.passed)} pass"
    print(*suite.listed_passes(), *failures, total, sep="\n")
    finished = status in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED)
    return 0 if finished and not failures else 1


if __name__ == "__main__":
    sys.exit(main())
