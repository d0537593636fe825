"""How the compiler's processor time grows with a kernel."""

import random

from common import BENCH, PYTHON, BenchError, Report, Target, need, profile, scratch, table

TITLE = "Compile time"
PLACE = 42
PAIRS = [(6, 60), (20, 200)]
WARM_UP = 1  # the compiler's process sets LLVM up during its first kernel

METHOD = """
Each kernel of `bench/growth` repeats one construct so many times, and is launched as a group of 256 work-items with its
results checked. The figures are seconds of processor time from `program.bc` to `kernel.so`, as `rvx prof` gives them with
the cache off, so they include what every kernel costs. A star marks a kernel that passed a
[budget](compiler.md#compile-time). The budgets were set with these kernels. x264 encodes six frames of
176 by 144 pixels, and its figure is the sum over every copy of every kernel that it launches.
"""


def x264_seconds() -> float:
    width, height, frames = 176, 144, 6
    noise = random.Random(1).randbytes(2 * width * height)
    clip = b"".join(b"FRAME\n" + noise[shift:shift + width * height * 3 // 2] for shift in range(frames))
    with scratch() as folder:
        (folder / "in.y4m").write_bytes(f"YUV4MPEG2 W{width} H{height} F25:1 Ip A1:1 C420\n".encode() + clip)
        kernels = profile([need("x264", "x264"), "--opencl", "--opencl-clbin", folder / "program", "--threads", "1",
                           "-o", folder / "out.264", folder / "in.y4m"], POCL_KERNEL_CACHE="0", RVX_DEVICE_TYPE="gpu")
    if "hierarchical_motion" not in kernels:
        raise BenchError("x264 did not use the device")
    return sum(float(kernel["compile_seconds"]) for kernel in kernels.values())


def measure() -> Report:
    counts = sorted(count for pair in PAIRS for count in pair)
    kernels = profile([*PYTHON, BENCH / "growth/growth.py", *map(str, [WARM_UP, *counts])],
                      POCL_KERNEL_CACHE="0", RVX_FUSION="off")
    targets, rows = [], []
    for family in sorted({name.rpartition("_")[0] for name in kernels}):
        words = family.replace("_", " ")
        seconds = {count: kernels[f"{family}_{count}"]["compile_seconds"] for count in counts}
        is_simpler = {count: "compile time" in str(kernels[f"{family}_{count}"]["remarks"]) for count in counts}
        growth = [seconds[large] / seconds[small] for small, large in PAIRS]
        targets.append(Target(f"times the time for 10 times the {words}", max(growth), 12, at_least=False))
        rows.append([words, *(f"{seconds[count]:.2f}" + " \\*" * is_simpler[count] for count in counts),
                     *(f"{each:.1f}" for each in growth)])
    targets.append(Target("seconds for the kernels of x264", x264_seconds(), 20, at_least=False))
    header = ["construct", *map(str, counts), *(f"{large} / {small}" for small, large in PAIRS)]
    return Report(targets, METHOD + "\n" + table(header, rows))
