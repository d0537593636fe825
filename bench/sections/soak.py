"""A long run with faults and device kills."""

from common import BUILD, RVX, BenchError, Report, Target, figures, run, table

TITLE = "Soak"
PLACE = 90
FLAT = {"resident memory": "resident_kib", "heap in use": "heap_kib",
        "the same without glibc's caches": "uncached_heap_kib", "descriptors": "descriptors"}

METHOD = """
In `bench/soak.cpp`, 8 threads enqueue launches and copies with random wait lists on in-order and out-of-order queues,
while kernels fault and QEMU is killed under them. Every status and result is checked against a model, and a wrong one
fails the run. Memory and open descriptors are read after the first tenth and at the end.

glibc counts the freed blocks in each thread's cache as in use, and with some 40 threads they are two thirds of its
figure. So a second run reads the heap with those caches turned off, which leaves what the program really holds.
Resident memory includes the caches, and the free space in each thread's arena.
"""


def run_soak(**variables: str) -> dict[str, float]:
    soak = figures(run([RVX, "run", "--", BUILD / "bench/soak"], **variables))
    if (soak["commands"], soak["faults"], soak["kills"]) != (1_000_000, 1_000, 100):
        raise BenchError(f"the soak did not do all that it should: {soak}")
    return soak


def measure() -> Report:
    soak, uncached = run_soak(), run_soak(GLIBC_TUNABLES="glibc.malloc.tcache_count=0")
    soak |= {f"uncached_{name}": value for name, value in uncached.items() if name.startswith("heap_kib")}
    targets = [Target(f"{what}: end over start", soak[f"{key}_end"] / soak[f"{key}_early"], 1.05, at_least=False)
               for what, key in FLAT.items()]
    columns = ["commands", "completed", "faults", "kills", "wrong", "seconds"]
    usage = [[f"`{key}`", *(f"{soak[f'{key}_{when}']:,.0f}" for when in ("early", "end"))] for key in FLAT.values()]
    return Report(targets, "\n\n".join([METHOD.strip(), table(columns, [[f"{soak[name]:,.0f}" for name in columns]]),
                                        table(["", "early", "end"], usage)]))
