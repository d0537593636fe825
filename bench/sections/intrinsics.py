"""The vectoriser against RVV intrinsics."""

from common import BENCH, WORKLOADS, Report, Target, need, run, scratch, table
from slot_counts import profile_once

TITLE = "Against RVV intrinsics"
PLACE = 20
KERNELS = ["saxpy", "gemm_naive", "convolve"]

METHOD = """
`bench/intrinsics/kernels.c` has these workloads in C with RVV intrinsics, with the largest register groups, unrolling,
register blocking and reuse of rows. They run on the same device and inputs, as one work-item, and are checked alike.
"""


def measure() -> Report:
    with scratch() as folder:
        run([need("clang-22", "clang-22"), "--target=riscv64-unknown-elf", "-march=rv64gcv_zvl256b", "-ffreestanding",
             "-O2", "-emit-llvm", "-c", BENCH / "intrinsics/kernels.c", "-o", folder / "kernels.bc"])
        written = profile_once(BENCH / "intrinsics/launch.py", "loop", str(folder / "kernels.bc"), *KERNELS)
    compiled = profile_once(WORKLOADS, "auto", *KERNELS)
    slots = {name: (compiled[name]["slots"], written[name]["slots"]) for name in KERNELS}
    return Report([Target(f"{name}: slots over those of the intrinsics", ours / theirs, 1.25, at_least=False)
                   for name, (ours, theirs) in slots.items()],
                  METHOD + "\n" + table(["kernel", "auto", "intrinsics"],
                                        [[name, f"{ours:,}", f"{theirs:,}"] for name, (ours, theirs) in slots.items()]))
