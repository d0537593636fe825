#!/usr/bin/python3
"""Prints the modelled cycles of the benchmark kernels on a device, beside those of scalar code. Results are checked."""

import argparse
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from common import HARD, PYTHON, SHAPES, WORKLOADS, BenchError, geometric_mean, profile
from slot_counts import Uncounted

SETS = {"hard": HARD, "workloads": WORKLOADS, "shapes": SHAPES}


@dataclass
class Cycles:
    compute_cycles: int
    cycles: int
    remark: str


def count(script: Path, device: str, mode: str = "auto", names: Sequence[str] = ()) -> dict[str, Cycles]:
    """Of one launch of each kernel, with RVX_VECTORIZE set to `mode`. The script fails on a wrong result."""
    kernels = profile([*PYTHON, script, "--repeats", "0", *names], RVX_VECTORIZE=mode, RVX_FUSION="off",
                      RVX_DEVICE=device)
    if not kernels or not all(kernel["cycles"] for kernel in kernels.values()):
        raise Uncounted("this QEMU cannot count cycles")
    return {name: Cycles(kernel["compute_cycles"], kernel["cycles"], kernel["remarks"][0])
            for name, kernel in sorted(kernels.items())}


def show(ours: dict[str, Cycles], scalar: dict[str, Cycles]) -> None:
    gains = {name: (theirs.compute_cycles / ours[name].compute_cycles, theirs.cycles / ours[name].cycles)
             for name, theirs in scalar.items()}
    print(f"{'kernel':18}{'compute_cycles':>15}{'gain':>7}{'cycles':>12}{'gain':>7}  remark")
    for name, kernel in ours.items():
        compute_gain, gain = [f"{each:.2f}" for each in gains[name]] if gains else ["", ""]
        print(f"{name:18}{kernel.compute_cycles:15,}{compute_gain:>7}{kernel.cycles:12,}{gain:>7}  {kernel.remark}")
    compute_gain, gain = [f"{geometric_mean(column):.2f}" for column in zip(*gains.values())] or ["", ""]
    print(f"{'geometric mean':18}{geometric_mean(each.compute_cycles for each in ours.values()):15,.0f}{compute_gain:>7}"
          f"{geometric_mean(each.cycles for each in ours.values()):12,.0f}{gain:>7}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", help=f"one of {', '.join(SETS)}, or the path of a script like theirs")
    parser.add_argument("names", nargs="*", metavar="KERNEL", help="kernels of that set (default: all)")
    parser.add_argument("--device", default="spacemit-x60", help="a preset or a description (default: %(default)s)")
    parser.add_argument("--no-scalar", action="store_true", help="leave out scalar code, which takes longest to count")
    options = parser.parse_args()
    script = SETS.get(options.set, Path(options.set))
    try:
        show(count(script, options.device, "auto", options.names),
             {} if options.no_scalar else count(script, options.device, "off", options.names))
    except BenchError as error:
        print(error, file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
