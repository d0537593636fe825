"""The fixed costs, against the distribution's PoCL on the host's own cores."""

import statistics

from common import BENCH, DISTRIBUTION_POCL, RVX, BenchError, Report, Target, compile_c, figures, run, scratch, table

TITLE = "Fixed costs and transfers"
PLACE = 40
ROUNDS = 7
BOUNDS = {"round_trip_us": ("launch and wait", 1.0), "queued_launch_us": ("queued launch, fusion off", 2.0),
          "cold_build_ms": ("cold build with first launch", 1.5), "startup_ms": ("start-up, with QEMU's boot", 4.0)}

METHOD = f"""
`bench/workloads/overheads.c` runs {ROUNDS} times on each platform in turn, each with a new cache folder. These are the
medians. The rival is the CPU device of the distribution's PoCL.
"""


def measure() -> Report:
    if not DISTRIBUTION_POCL.exists():
        raise BenchError("the distribution's PoCL is missing: install the package pocl-opencl-icd")
    rounds = []
    with scratch() as folder:
        program = compile_c(BENCH / "workloads/overheads.c", folder)
        for number in range(ROUNDS):
            cache = str(folder / f"cache{number}")
            rounds.append((figures(run([RVX, "run", "--", program], RVX_FUSION="off", POCL_CACHE_DIR=cache + "a")),
                           figures(run([program], OCL_ICD_VENDORS=str(DISTRIBUTION_POCL), POCL_CACHE_DIR=cache + "b"))))
    ours, theirs = ({name: statistics.median(each[name] for each in side) for name in side[0]} for side in zip(*rounds))
    targets = [Target(f"{what}: time over PoCL's", ours[name] / theirs[name], bound, at_least=False)
               for name, (what, bound) in BOUNDS.items()]
    targets.append(Target("transfers: speed over memcpy's", ours["transfer_gb_s"] / ours["memcpy_gb_s"], 0.9))
    rows = [[f"`{name}`", f"{ours[name]:.2f}", f"{theirs[name]:.2f}"] for name in ours]
    return Report(targets, METHOD + "\n" + table(["figure", "pocl-rvx", "PoCL"], rows))
