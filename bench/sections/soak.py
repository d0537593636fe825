"""A long run with faults and device kills."""

from common import BUILD, RVX, BenchError, Report, Target, figures, run, table

TITLE = "Soak"
PLACE = 90

METHOD = """
In `bench/soak.cpp`, 8 threads enqueue launches and copies with random wait lists on in-order and out-of-order queues,
while kernels fault and QEMU is killed under them. Every status and result is checked against a model, and a wrong one
fails the run. Resident memory and open descriptors are read after the first tenth and at the end.
"""


def measure() -> Report:
    soak = figures(run([RVX, "run", "--", BUILD / "bench/soak"]))
    if (soak["commands"], soak["faults"], soak["kills"]) != (1_000_000, 1_000, 100):
        raise BenchError(f"the soak did not do all that it should: {soak}")
    targets = [Target(f"{what}: end over start", soak[f"{key}_end"] / soak[f"{key}_early"], 1.05, at_least=False)
               for what, key in (("resident memory", "resident_kib"), ("descriptors", "descriptors"))]
    columns = ["commands", "completed", "faults", "kills", "wrong", "seconds"]
    return Report(targets, METHOD + "\n" + table(columns, [[f"{soak[name]:,.0f}" for name in columns]]))
