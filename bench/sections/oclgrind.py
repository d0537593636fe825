"""Wall time against Oclgrind, with and without checks."""

import json

from common import PYTHON, RVX, WORKLOADS, Command, Report, Target, geometric_mean, need, run, scratch, table

TITLE = "Against Oclgrind"
PLACE = 30
PRESETS = ["rv64gc", "rv64gcv"]

METHOD = """
Milliseconds of wall time for one launch of each workload, results checked. Ours is the median of five launches after
the first, which compiles. Oclgrind interprets, so it has one launch, with its default settings and all cores.
`--check` runs on the `rv64gc` preset. QEMU emulates vector instructions slowly, so fewer slots do not mean less time.
"""


def milliseconds(prefix: Command, repeats: int, **variables: str) -> dict[str, float]:
    with scratch() as folder:
        run([*prefix, *PYTHON, WORKLOADS, "--repeats", str(repeats), "--json", folder / "times.json"], **variables)
        return {name: row["ms"] for name, row in json.loads((folder / "times.json").read_text()).items()}


def measure() -> Report:
    times = {preset: milliseconds([RVX, "run", "--"], 5, RVX_DEVICE=preset) for preset in PRESETS}
    times["--check"] = milliseconds([RVX, "run", "--check", "--"], 5, RVX_DEVICE="rv64gc")
    times["Oclgrind"] = theirs = milliseconds([need("oclgrind", "oclgrind")], 0)
    gain = {column: geometric_mean(theirs[name] / ours[name] for name in theirs) for column, ours in times.items()}
    best = max(PRESETS, key=lambda preset: gain[preset])
    rows = [[name, *(f"{column[name]:,.2f}" for column in times.values())] for name in theirs]
    rows.append(["times faster, geometric mean", *(f"{value:,.0f}" for value in gain.values())])
    return Report([Target(f"times faster than Oclgrind, on the best preset, `{best}`", gain[best], 50),
                   Target("times faster than Oclgrind, with `rvx run --check`", gain["--check"], 10)],
                  METHOD + "\n" + table(["kernel", *times], rows))
