"""The timing model against llvm-mca, on the workloads' hot loops."""

import json
import re
import statistics

from common import CORES, PYTHON, RVX, WORKLOADS, BenchError, Report, Target, need, run, scratch, table
from hot_loops import Instruction, Loop, hottest_loop, read_code

TITLE = "The timing model against llvm-mca"
PLACE = 25
ITERATIONS = 100

METHOD = """
Each workload runs on one hart of the preset. Its hottest inner loop, without the instructions that
most iterations skip, goes to `llvm-mca-22` for the same processor. The figures are `compute_cycles` for one iteration,
and "share" is the loop's part of the kernel. Both start from LLVM's scheduling models, so this checks the arithmetic
and not the truth: where a chip was measured, [the model](timing.md) follows the chip and llvm-mca does not.
"""


def vector_state(code: list[Instruction]) -> list[str]:
    """Tells llvm-mca the element width and LMUL that `code` leaves behind."""
    for each in reversed(code):
        if shape := re.match(r"vseti?vli\s.*\b(e\d+), (mf?\d)", each.text):
            return [f"# LLVM-MCA-RISCV-SEW {shape[1].upper()}", f"# LLVM-MCA-RISCV-LMUL {shape[2].upper()}"]
    return []


def mca_cycles(loop: Loop, cpu: str) -> float:
    lines = vector_state(loop.before + loop.body)
    # The assembler would take a jump's address for a distance, which may be too long.
    lines += [each.text if each.target is None else each.text.rpartition("0x")[0] + "0" for each in loop.body]
    with scratch() as folder:
        (folder / "loop.s").write_text("\n".join(lines) + "\n")
        report = run([need("llvm-mca-22", "llvm-22"), "-mtriple=riscv64", f"-mcpu={cpu}", f"-iterations={ITERATIONS}",
                      "-call-latency=1", "-all-views=false", "-summary-view", folder / "loop.s"])
    if not (total := re.search(r"^Total Cycles: +(\d+)", report, re.MULTILINE)):
        raise BenchError(f"llvm-mca gave no total:\n{report}")
    return int(total[1]) / ITERATIONS


def hot_loops(preset: str) -> dict[str, Loop]:
    with scratch() as folder:
        run([RVX, "prof", "--device", preset, "--set", "clusters=1", "--set", "cores=1", "--assembly",
             "--json", folder / "profile.json", "--", *PYTHON, WORKLOADS, "--repeats", "0"], RVX_FUSION="off")
        kernels = json.loads((folder / "profile.json").read_text())["kernels"]
    if not all(kernel["compute_cycles"] for kernel in kernels):
        raise BenchError("this QEMU cannot count cycles")
    return {kernel["name"]: hottest_loop(read_code(kernel)) for kernel in kernels}


def measure() -> Report:
    report = Report([], METHOD)
    for cpu in CORES:
        loops = hot_loops(cpu)
        figures = {name: (loop.cycles_per_iteration, mca_cycles(loop, cpu)) for name, loop in sorted(loops.items())}
        difference = statistics.median(abs(ours / theirs - 1) for ours, theirs in figures.values())
        report.targets.append(Target(f"`{cpu}`: median difference in percent", 100 * difference, 20, at_least=False))
        rows = [[name, f"{loops[name].share:.0%}", f"{ours:,.1f}", f"{theirs:,.1f}", f"{ours / theirs:.2f}"]
                for name, (ours, theirs) in figures.items()]
        report.details += "\n" + table([f"`{cpu}`", "share", "model", "llvm-mca", "model / llvm-mca"], rows) + "\n"
    return report
