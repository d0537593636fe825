"""Kernel fusion against RVX_FUSION=off."""

from pathlib import Path

from common import BENCH, PYTHON, RVX, Report, Target, compile_c, figures, profile, run, scratch, table

TITLE = "Kernel fusion"
PLACE = 45
ITEMS, ROUNDS, REPEATS = 65536, 2, 9
LOOP_ITEMS, LOOP_ROUNDS = 4096, 400
CASES = {"kept": "8 element-wise kernels, intermediates kept", "overwritten": "the same, in place",
         "released": "the same, intermediates released", "expression": "PyOpenCL's `(a*x + b) * y - c`",
         "solver": "conjugate gradients, 10 iterations", "image": "image pipeline of 5 kernels"}
TIMED = {"chain": "8 element-wise kernels", "stencil": "8 kernels that cannot be fused",
         "waiting": "8 kernels, each waited for"}

METHOD = f"""
The first table has the counts of `rvx prof` for one round of `bench/fusion_cases.py` on {ITEMS:,} items, under `off` and
under `always`. The loop under `auto` is {LOOP_ROUNDS} rounds on {LOOP_ITEMS:,} items from an empty cache, learning and
compiling included. The second table has the microseconds of one round of `bench/fusion_times.c` on 1,024 items: the
median round of the fastest of {REPEATS} runs in each mode, in turns; whole runs differ by half with where the host puts
its cores, so on some hosts the fall in wall time misses its target. Every program checks its result.
"""


def totals(case: str, items: int, rounds: int, **variables: str) -> tuple[float, ...]:
    """Launches, bytes moved and slots in one round."""
    kernels = profile([*PYTHON, BENCH / "fusion_cases.py", case, str(items), str(rounds)], **variables).values()
    return tuple(sum(kernel[key] for kernel in kernels for key in keys) / rounds
                 for keys in (["launches"], ["bytes_loaded", "bytes_stored"], ["slots"]))


def times(program: Path, case: str) -> tuple[float, ...]:
    runs = [[figures(run([RVX, "run", "--", program, case], RVX_FUSION=mode))["round_us"] for mode in ("off", "auto")]
            for _ in range(REPEATS)]
    return tuple(min(mode) for mode in zip(*runs))


def measure() -> Report:
    with scratch() as folder:
        program = compile_c(BENCH / "fusion_times.c", folder)
        timed = {case: times(program, case) for case in TIMED}
        learnt = totals("expression", LOOP_ITEMS, LOOP_ROUNDS, RVX_FUSION="auto", POCL_CACHE_DIR=str(folder / "cache"))
    # PyOpenCL builds its programs between the first round's launches, which ends the window unless they are cached.
    totals("expression", ITEMS, 1)
    off, on = ({case: totals(case, ITEMS, ROUNDS, RVX_FUSION=mode) for case in CASES} for mode in ("off", "always"))

    targets = [Target("chain of 8: launches", on["kept"][0], 1, at_least=False)]
    targets += [Target(f"chain of 8, intermediates {case}: fall in bytes moved", 1 - on[case][1] / off[case][1], bound)
                for case, bound in (("kept", 0.4), ("overwritten", 0.8), ("released", 0.8))]
    targets.append(Target("chain of 8: fall in wall time", 1 - timed["chain"][1] / timed["chain"][0], 0.33))
    targets.append(Target("PyOpenCL loop under `auto`: launches over those of `off`", learnt[0] / off["expression"][0],
                          0.5, at_least=False))
    targets += [Target(f"{TIMED[case]}: time over that of `off`", timed[case][1] / timed[case][0], 1.03, at_least=False)
                for case in ("stencil", "waiting")]
    counts = [[name, *(f"{before:,.0f} → {after:,.0f}" for before, after in zip(off[case], on[case]))]
              for case, name in CASES.items()]
    clocks = [[name, *(f"{value:.1f}" for value in timed[case])] for case, name in TIMED.items()]
    return Report(targets, "\n\n".join([METHOD.strip(), table(["program", "launches", "bytes moved", "slots"], counts),
                                        table(["program", "`off`", "`auto`"], clocks)]))
