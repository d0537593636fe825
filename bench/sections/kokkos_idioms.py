"""What lanes gain for teams, random pools and scans in Kokkos, and what rvx-c++ adds to the time of a build."""

import resource
import time
from pathlib import Path

from common import BENCH, BUILD, Report, Target, profile, run, scratch, table
from kokkos_programs import KOKKOS_HEADERS, total

TITLE = "Kokkos's idioms"
PLACE = 81

DEVICE = "spacemit-x60"
ROUNDS = 5
IDIOMS = {"monte-carlo": "a Monte Carlo loop with a random pool", "scan": "`parallel_scan` of 65,536 ints",
          "vector-length": "`TeamPolicy(n, 1, 32)`", "team-size": "`TeamPolicy(n, 32, 1)`"}


def build_seconds(compiler: str | Path, output: Path) -> tuple[float, float]:
    """On the clock, and of the processors."""
    def used() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    start, before = time.monotonic(), used()
    run([compiler, "-O2", "-DNDEBUG", "-isystem", KOKKOS_HEADERS, BENCH / "kokkos/idioms.cpp", "-ltrilinos_kokkoscore",
         "-o", output])
    return time.monotonic() - start, used() - before


def measure() -> Report:
    with scratch() as folder:
        program = folder / "idioms"
        rounds = [(build_seconds(BUILD / "bin/rvx-c++", program), build_seconds("clang++-22", folder / "host"))
                  for _ in range(ROUNDS)]
        profiles = {idiom: [profile([program, idiom], RVX_FUSION="off", RVX_DEVICE=DEVICE, RVX_VECTORIZE=mode)
                            for mode in ("auto", "off")] for idiom in IDIOMS}
    fastest, fastest_plain = min(ours for ours, _ in rounds), min(plain for _, plain in rounds)
    wall_ratio, processor_ratio = fastest[0] / fastest_plain[0], fastest[1] / fastest_plain[1]
    cycles = {idiom: [total(kernels, "measured", "cycles") for kernels in both] for idiom, both in profiles.items()}
    last_pass = [kernels["measured"]["cycles"] for kernels in profiles["scan"]]
    computing = [total(kernels, "measured", "compute_cycles") for kernels in profiles["scan"]]
    gains = {idiom: scalar / ours for idiom, (ours, scalar) in cycles.items()}
    targets = [Target("Kokkos: gain over scalar code, Monte Carlo loop", gains["monte-carlo"], 4),
               Target("Kokkos: gain over scalar code, `parallel_scan`", gains["scan"], 3),
               Target("Kokkos: wall time of a build, over plain Clang's", wall_ratio, 1.8, at_least=False),
               Target("Kokkos: processor time of a build, over plain Clang's", processor_ratio, 1.8, at_least=False)]
    rows = [[text, *(f"{count:,}" for count in cycles[idiom]), f"{gains[idiom]:.2f}"] for idiom, text in IDIOMS.items()]
    return Report(targets, f"""
`bench/kokkos/idioms.cpp` with Debian's Kokkos 3.4, in modelled `cycles` on `{DEVICE}`, joins included. Scalar code is the
same program under `RVX_VECTORIZE=off`. The build is that one file at `-O2`, compiled and linked, in the fastest of
{ROUNDS} runs. `rvx-c++` parses it for the host and for the device at once, so a build that keeps every core busy sees the
processor time. Its host code also takes twice as long to optimise, as Kokkos then copies between two spaces.

{table(["idiom", "cycles", "as scalar code", "gain"], rows)}

The scan runs at memory's bandwidth. Its last pass, which moves each array once, takes {last_pass[0]:,} cycles with
lanes and {last_pass[1]:,} without. So even a scan in one pass, whose work-groups would have to wait for
each other, could gain only {cycles["scan"][1] / last_pass[0]:.2f}.
In `compute_cycles` the gain is {computing[1] / computing[0]:.2f}.
""")
