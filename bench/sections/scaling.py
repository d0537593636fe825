"""Ten times the work, and mapping without a copy."""

import statistics

from common import BENCH, RVX, Report, Target, compile_c, figures, run, scratch, table

TITLE = "Scaling and mapping"
PLACE = 50
ROUNDS = 5
SIZES = {"work-items": 1 << 20, "buffers": 1000, "commands": 10_000}

METHOD = f"""
`bench/scaling.c` launches one kernel over N work-items; or creates N buffers, launches on each and releases them; or
queues N launches behind a user event. Fusion is off, and every result is checked. Memory is the growth of the
resident set of the application and its child processes. These are medians of {ROUNDS} runs. Mapping is timed on a
buffer of 256 MiB, where a copy would take as long as memcpy.
"""


def measure() -> Report:
    with scratch() as folder:
        program = compile_c(BENCH / "scaling.c", folder)

        def median(kind: str, size: int) -> dict[str, float]:
            runs = [figures(run([RVX, "run", "--", program, kind, str(size)], RVX_FUSION="off")) for _ in range(ROUNDS)]
            return {name: statistics.median(each[name] for each in runs) for name in runs[0]}

        pairs = {kind: (median(kind, size), median(kind, 10 * size)) for kind, size in SIZES.items()}
        mapping = median("map", 256 << 20)
    targets = [Target(f"10 times the {kind}: times the {what}", large[name] / small[name], 11, at_least=False)
               for kind, (small, large) in pairs.items() for name, what in [("ms", "time"), ("kib", "memory")]]
    targets.append(Target("map and unmap: percent of the time of a copy", 100 * mapping["ms"] / mapping["memcpy_ms"], 1,
                          at_least=False))
    rows = [[kind, f"{SIZES[kind]:,}", f"{small['ms']:.1f}", f"{large['ms']:.1f}", f"{small['kib']:,.0f}",
             f"{large['kib']:,.0f}"] for kind, (small, large) in pairs.items()]
    return Report(targets, METHOD + "\n" + table(["", "N", "ms for N", "ms for 10 N", "KiB for N", "KiB for 10 N"], rows))
