"""The vectoriser against RVV intrinsics."""

from pathlib import Path

from common import BENCH, HARD, PYTHON, WORKLOADS, Report, Target, need, profile, run, scratch, table

TITLE = "Against RVV intrinsics"
PLACE = 20
KERNELS = {WORKLOADS: ["saxpy", "gemm_naive", "convolve", "dense_i8", "mandelbrot"], HARD: ["saturation"]}
NAMES = [name for names in KERNELS.values() for name in names]
CPUS = ["spacemit-x60", "sifive-x280"]

METHOD = """
`bench/intrinsics/kernels.c` has these kernels in C with RVV intrinsics, with register blocking, unrolling, and loads
that run ahead of the arithmetic. `saturation` splits records, and `dense_i8` is dot products of int8. Clang compiles
them for each core. They run as one work-item on the same inputs, and are checked alike. The device has one hart, and the
figures are `compute_cycles`. Both sides go through [the same scheduler](vectoriser.md#how-it-works).
"""


def count(device: Path, script: Path, *arguments: str) -> dict[str, int]:
    kernels = profile([*PYTHON, script, "--repeats", "0", *arguments], RVX_FUSION="off", RVX_DEVICE=str(device),
                      PYTHONPATH=f"{WORKLOADS.parent}:{HARD.parent}")
    return {name: kernel["compute_cycles"] for name, kernel in kernels.items()}


def compare(cpu: str) -> dict[str, tuple[int, int]]:
    """The vectoriser's cycles and the intrinsics', by kernel."""
    with scratch() as folder:
        device, bitcode = folder / "device.toml", folder / "kernels.bc"
        device.write_text(f'version = 1\ncpu = "{cpu}"\nclusters = 1\ncores = 1\n')
        run([need("clang-22", "clang-22"), "--target=riscv64-unknown-elf", f"-mcpu={cpu}", "-ffreestanding", "-O2",
             "-ffp-contract=off", "-emit-llvm", "-c", BENCH / "intrinsics/kernels.c", "-o", bitcode])
        written = count(device, BENCH / "intrinsics/launch.py", str(bitcode), *NAMES)
        return {name: (cycles, written[name])
                for script, names in KERNELS.items() for name, cycles in count(device, script, *names).items()}


def measure() -> Report:
    cycles = {cpu: compare(cpu) for cpu in CPUS}
    targets = [Target(f"`{cpu}`: cycles over those of the intrinsics, worst kernel",
                      max(ours / theirs for ours, theirs in cycles[cpu].values()), 1.15, at_least=False) for cpu in CPUS]
    rows = [[name, f"`{cpu}`", f"{ours:,}", f"{theirs:,}", f"{ours / theirs:.2f}"]
            for name in NAMES for cpu in CPUS for ours, theirs in [cycles[cpu][name]]]
    return Report(targets, METHOD + "\n" + table(["kernel", "core", "auto", "intrinsics", "ratio"], rows))
