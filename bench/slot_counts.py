"""Counts the slots of a set of kernels in each mode, and holds them to their targets."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from common import BENCH, PYTHON, BenchError, Target, geometric_mean, profile

MODES = ["off", "loop", "auto"]
DEVICE = BENCH / "two_harts.toml"

Counts = dict[str, dict[str, int]]  # by kernel, then by mode


class Uncounted(BenchError):
    """The QEMU in use is too old for the counters."""


def profile_once(script: Path, mode: str, *arguments: str) -> dict[str, dict[str, Any]]:
    """The script checks each result, and fails on a wrong one."""
    kernels = profile([*PYTHON, script, "--repeats", "0", *arguments], RVX_VECTORIZE=mode, RVX_FUSION="off",
                      RVX_DEVICE=str(DEVICE))
    if not kernels or not all(kernel["slots"] for kernel in kernels.values()):
        raise Uncounted("this QEMU cannot count slots")
    return kernels


def count(script: Path) -> tuple[Counts, dict[str, str]]:
    """With the vectoriser's remark on each kernel."""
    with ThreadPoolExecutor(2) as pool:
        modes = dict(zip(MODES, pool.map(lambda mode: profile_once(script, mode), MODES)))
    names = sorted(modes["auto"])
    return ({name: {mode: modes[mode][name]["slots"] for mode in MODES} for name in names},
            {name: modes["auto"][name]["remarks"][0] for name in names})


def targets(counts: Counts, label: str) -> list[Target]:
    def gains(mode: str) -> list[float]:
        return [slots[mode] / slots["auto"] for slots in counts.values()]

    return [Target(f"{label}: times fewer slots than `off`, geometric mean", geometric_mean(gains("off")), 5),
            Target(f"{label}: times fewer slots than `loop`, geometric mean", geometric_mean(gains("loop")), 3),
            Target(f"{label}: slots over those of `loop`, worst kernel", 1 / min(gains("loop")), 1.05, at_least=False)]
