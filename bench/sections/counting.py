"""What counting slots and cycles costs."""

import json
import statistics

from common import PYTHON, RVX, WORKLOADS, Report, Target, geometric_mean, run, scratch, table

TITLE = "The cost of counting"
PLACE = 45
ROUNDS = 3
DEVICES = {"rv64gcv": 'isa = "rv64gcv"', "rv64gc": 'isa = "rv64gc"', "spacemit-x60": 'cpu = "spacemit-x60"',
           "sifive-p670": 'cpu = "sifive-p670"'}

METHOD = f"""
Each workload's launch takes this many times as long under `rvx prof` as under `rvx run`, on a device with two harts.
These are medians of {ROUNDS} runs of each, in turn. The P670 runs out of order, which is more work for the model.
"""


def ratios(keys: str) -> dict[str, float]:
    runs: dict[str, list[dict[str, dict[str, float]]]] = {"run": [], "prof": []}
    with scratch() as folder:
        device, rows = folder / "device.toml", folder / "rows.json"
        device.write_text(f"version = 1\nclusters = 1\ncores = 2\n{keys}\n")
        for _ in range(ROUNDS):
            for command, samples in runs.items():
                run([RVX, command, "--", *PYTHON, WORKLOADS, "--repeats", "3", "--json", rows], RVX_DEVICE=str(device))
                samples.append(json.loads(rows.read_text()))
    plain, counted = ({name: statistics.median(each[name]["ms"] for each in samples) for name in samples[0]}
                      for samples in runs.values())
    return {name: counted[name] / plain[name] for name in plain}


def measure() -> Report:
    by_device = {name: ratios(keys) for name, keys in DEVICES.items()}
    worst = max(max(each.values()) for each in by_device.values())
    rows = [[f"`{name}`", f"{geometric_mean(each.values()):.1f}",
             f"{max(each.values()):.1f} (`{max(each, key=each.__getitem__)}`)"] for name, each in by_device.items()]
    return Report([Target("the worst workload: counted time over uncounted", worst, 10, at_least=False)],
                  METHOD + "\n" + table(["device", "geometric mean", "worst"], rows))
