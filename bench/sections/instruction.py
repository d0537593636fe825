"""The dot product of examples/dot-product against plain code."""

from common import PYTHON, ROOT, WORKLOADS, Report, Target, profile, table

TITLE = "An instruction of one's own"
PLACE = 24
EXAMPLE = ROOT / "examples/dot-product"
CPUS = ["spacemit-x60", "sifive-x280"]

METHOD = """
Modelled cycles of one launch on the device of `examples/dot-product`, which has four harts, with each of two cores.
`dense_i8` is the workload as it stands. `dense_i8_dot` computes the same layer with the example's instruction, which
has the cost of the core's 32-bit `vmacc`. It takes the weights packed four to a word; the host does that once, and it is
not counted. `dense_i8_packed` is plain code on those packed weights. The ratio is against the faster plain kernel.
"""


def measure() -> Report:
    targets, rows = [], []
    for cpu in CPUS:
        device = {"RVX_DEVICE": str(EXAMPLE / "device.toml"), "RVX_SET": f"cpu={cpu}", "RVX_FUSION": "off"}
        kernels = profile([*PYTHON, WORKLOADS, "--repeats", "0", "dense_i8"], **device)
        kernels |= profile([*PYTHON, EXAMPLE / "dense.py"], **device)
        plain = min(kernels[name]["cycles"] for name in ("dense_i8", "dense_i8_packed"))
        targets.append(Target(f"{cpu}: cycles of plain code over those with the instruction",
                              plain / kernels["dense_i8_dot"]["cycles"], 2))
        rows += [[cpu, name, f"{kernel['cycles']:,}", f"{kernel['compute_cycles']:,}", kernel["remarks"][0]]
                 for name, kernel in sorted(kernels.items())]
    return Report(targets, METHOD + "\n" + table(["core", "kernel", "cycles", "compute_cycles", "remark"], rows))
