"""A long run with faults and device kills."""

from common import BUILD, RVX, BenchError, Report, Target, figures, run, table

TITLE = "Soak"
PLACE = 90
FLAT = {"resident memory": "resident_kib", "heap in use": "heap_kib", "descriptors": "descriptors"}

METHOD = """
In `bench/soak.cpp`, 8 threads enqueue launches and copies with random wait lists on in-order and out-of-order queues,
while kernels fault and QEMU is killed under them. Every status and result is checked against a model, and a wrong one
fails the run. Memory and open descriptors are read after the first tenth and at the end. Both memory figures include the
merged kernels that fusion learns during the run, and freed blocks that glibc keeps in each thread's cache. Resident
memory also includes the free space in each thread's arena, which creeps up when one thread frees what another allocated.
"""


def measure() -> Report:
    soak = figures(run([RVX, "run", "--", BUILD / "bench/soak"]))
    if (soak["commands"], soak["faults"], soak["kills"]) != (1_000_000, 1_000, 100):
        raise BenchError(f"the soak did not do all that it should: {soak}")
    targets = [Target(f"{what}: end over start", soak[f"{key}_end"] / soak[f"{key}_early"], 1.05, at_least=False)
               for what, key in FLAT.items()]
    columns = ["commands", "completed", "faults", "kills", "wrong", "seconds"]
    usage = [[f"`{key}`", *(f"{soak[f'{key}_{when}']:,.0f}" for when in ("early", "end"))] for key in FLAT.values()]
    return Report(targets, "\n\n".join([METHOD.strip(), table(columns, [[f"{soak[name]:,.0f}" for name in columns]]),
                                        table(["", "early", "end"], usage)]))
