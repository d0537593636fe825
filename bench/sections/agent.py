"""The agent under qemu-riscv64, against the whole emulated machine."""

import json

from common import PYTHON, RVX, WORKLOADS, Report, geometric_mean, run, scratch, table

TITLE = "The agent under qemu-riscv64"
PLACE = 32
PRESETS = ["rv64gcv", "rv64gc"]

METHOD = """
Milliseconds of the emulator's processor time for one launch of each workload on one hart, results checked: the median
of three launches after the first. `qemu` is the default backend, which emulates a whole machine, and `agent` is
[`rvx-agent`](agent.md) under `qemu-riscv64`, which needs no emulated MMU.
"""


def milliseconds(preset: str, backend: str) -> dict[str, float]:
    settings = [word for setting in [f"backend={backend}", "clusters=1", "cores=1"] for word in ["--set", setting]]
    with scratch() as folder:
        run([RVX, "run", "--device", preset, *settings, "--", *PYTHON, WORKLOADS, "--repeats", "3", "--emulator-time",
             "--json", folder / "times.json"])
        return {name: row["ms"] for name, row in json.loads((folder / "times.json").read_text()).items()}


def measure() -> Report:
    rows = []
    for preset in PRESETS:
        machine, agent = milliseconds(preset, "qemu"), milliseconds(preset, "agent")
        gains = [machine[name] / agent[name] for name in machine]
        figures = [geometric_mean(machine.values()), geometric_mean(agent.values()), geometric_mean(gains)]
        rows.append([f"`{preset}`", *(f"{each:.2f}" for each in figures), f"{min(gains):.2f} to {max(gains):.2f}"])
    header = ["preset", "`qemu`", "`agent`", "times faster, geometric mean", "range"]
    return Report([], METHOD + "\n" + table(header, rows))
