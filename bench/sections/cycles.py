"""Modelled cycles on two real cores, against scalar code and against the first release."""

import json

from common import BENCH, CORES, Report, Target, geometric_mean, table
from cycle_counts import SETS, Cycles, count

TITLE = "Cycles on real cores"
PLACE = 5
WANTED_OVER_RELEASE = {"hard": 2, "workloads": 1.3, "shapes": 1.3}

METHOD = """
`rvx prof` counts one launch of each kernel on the whole preset, and each result is checked against NumPy. The compiler
was tuned on all these kernels. `bench/cycle_counts.py` prints one set, with the vectoriser's remarks.
[The baselines](#the-baselines) are scalar code and the first release, whose counts are kept in `bench/released.json`.
`far_field` and `row_moments` have only four work-groups, and on the X60 they gain a factor of two because the driver
[splits those](specialising.md#the-applications-local-size) among its eight harts.
Each pair of figures is `compute_cycles`, then `cycles`.
"""

Counts = dict[str, Cycles]


def gains(ours: Counts, theirs: Counts, figure: str) -> dict[str, float]:
    return {name: getattr(theirs[name], figure) / getattr(kernel, figure) for name, kernel in ours.items()}


def targets(label: str, ours: Counts, scalar: Counts, released: Counts, wanted: float) -> list[Target]:
    return [Target(f"{label}: times fewer `compute_cycles` than the first release",
                   geometric_mean(gains(ours, released, "compute_cycles").values()), wanted),
            Target(f"{label}: times fewer `cycles` than the first release",
                   geometric_mean(gains(ours, released, "cycles").values()), 1),
            Target(f"{label}: `compute_cycles` over those of scalar code, worst kernel",
                   1 / min(gains(ours, scalar, "compute_cycles").values()), 1.05, at_least=False)]


def column_of_gains(ours: Counts, theirs: Counts) -> list[str]:
    columns = [[*each.values(), geometric_mean(each.values())]
               for each in (gains(ours, theirs, "compute_cycles"), gains(ours, theirs, "cycles"))]
    return [f"{compute:.2f}, {whole:.2f}" for compute, whole in zip(*columns)]


def measure() -> Report:
    report = Report([], METHOD)
    stored = json.loads((BENCH / "released.json").read_text())
    for name, script in SETS.items():
        columns: dict[str, list[str]] = {}
        for core in CORES:
            ours, scalar = count(script, core), count(script, core, "off")
            released = {kernel: Cycles(compute, whole, "") for kernel, (compute, whole) in stored[core][name].items()}
            report.targets += targets(f"`{core}`, {name}", ours, scalar, released, WANTED_OVER_RELEASE[name])
            columns |= {name: [*ours, "geometric mean"],
                        f"`{core}`: gain over scalar code": column_of_gains(ours, scalar),
                        f"`{core}`: over the first release": column_of_gains(ours, released)}
        report.details += "\n" + table(list(columns), zip(*columns.values())) + "\n"
    return report
