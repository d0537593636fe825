"""What the sections of bench/run share: running programs on a device, and reporting."""

import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Union

BENCH = Path(__file__).resolve().parent
ROOT = BENCH.parent
BUILD = Path(os.environ.get("RVX_BUILD_DIR", ROOT / "build"))
RVX = BUILD / "bin/rvx"
PYTHON = [sys.executable, "-B"]
WORKLOADS = BENCH / "workloads/workloads.py"
SHAPES = BENCH / "shapes/shapes.py"
HARD = BENCH / "hard/hard.py"
CORES = ["spacemit-x60", "sifive-x280"]  # each is a processor and a preset
DISTRIBUTION_POCL = Path("/etc/OpenCL/vendors/pocl.icd")
PROFILE_TOTALS = ("launches", "cycles", "compute_cycles", "measured_cycles",
                  "instructions", "slots", "bytes_loaded", "bytes_stored",
                  "compile_seconds")

Command = Sequence[Union[str, Path]]


class BenchError(Exception):
    """A wrong result, or something that could not be run."""


@dataclass
class Target:
    measure: str
    value: float
    bound: float
    at_least: bool = True

    @property
    def met(self) -> bool:
        return self.value >= self.bound if self.at_least else self.value <= self.bound


@dataclass
class Report:
    targets: list[Target]
    details: str  # Markdown: the method, and the figures behind the targets
    files: dict[str, str] = field(default_factory=dict)  # to write as well, by their paths in the checkout

    def markdown(self) -> str:
        rows = [[each.measure, f"{each.value:.2f}", f"{'≥' if each.at_least else '≤'} {each.bound:g}",
                 "yes" if each.met else "**no**"] for each in self.targets]
        summary = table(["measure", "measured", "target", "met"], rows) + "\n\n" if rows else ""
        return summary + self.details.strip()


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    return "\n".join("| " + " | ".join(map(str, row)) + " |" for row in [header, ["---"] * len(header), *rows])


def geometric_mean(values: Iterable[float]) -> float:
    return statistics.geometric_mean(values)


def need(program: str, package: str) -> str:
    if not (path := shutil.which(program)):
        raise BenchError(f"{program} is missing: install the package {package}")
    return path


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="rvx-bench-") as folder:
        yield Path(folder)


def run(command: Command, **variables: str) -> str:
    """The standard output of a command that must succeed. The caller's own RVX_ settings do not reach it."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("RVX_") or name == "RVX_QEMU"}
    environment = inherited | {"PYTHONPATH": str(WORKLOADS.parent), "PYOPENCL_NO_CACHE": "1"} | variables
    try:
        done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=1800, check=False)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise BenchError(str(error)) from error
    if done.returncode != 0:
        raise BenchError(f"{' '.join(map(str, command))} ended with {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


def profile(command: Command, **variables: str) -> dict[str, dict[str, Any]]:
    """What `rvx prof` says of each kernel that the command launches. Kernels of one name are added up."""
    with scratch() as folder:
        run([RVX, "prof", "--json", folder / "profile.json", "--", *command], **variables)
        rows = json.loads((folder / "profile.json").read_text())["kernels"]
    kernels: dict[str, dict[str, Any]] = {}
    for row in rows:
        if (first := kernels.setdefault(row["name"], row)) is not row:
            for key in PROFILE_TOTALS:
                first[key] = first.get(key, 0) + row.get(key, 0)
    return kernels


def compile_c(source: Path, folder: Path) -> Path:
    run([need("clang-22", "clang-22"), "-O2", source, "-lOpenCL", "-o", folder / source.stem])
    return folder / source.stem


def figures(output: str) -> dict[str, float]:
    """From lines of the form `name value`."""
    return {name: float(value) for name, value in map(str.split, output.splitlines())}


def hardware() -> str:
    model = re.search(r"^model name\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    bundled = BUILD / "libexec/pocl-rvx/qemu/usr/bin/qemu-system-riscv64"
    qemu = os.environ.get("RVX_QEMU") or (bundled if bundled.exists() else "qemu-system-riscv64")
    version = run([qemu, "--version"]).split()[3]
    return f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else 'an unknown processor'}, with QEMU {version}"
