"""What a second hart gains."""

import json
import statistics

from common import PYTHON, RVX, WORKLOADS, Report, Target, run, scratch

TITLE = "Two harts"
PLACE = 35
ROUNDS = 5


def measure() -> Report:
    times: dict[int, list[float]] = {1: [], 2: []}
    with scratch() as folder:
        device, rows = folder / "device.toml", folder / "rows.json"
        for _ in range(ROUNDS):
            for harts, samples in times.items():
                device.write_text(f'version = 1\nname = "harts"\nisa = "rv64gcv"\nclusters = {harts}\ncores = 1\n')
                run([RVX, "run", "--", *PYTHON, WORKLOADS, "gemm_naive", "--repeats", "21", "--json", rows],
                    RVX_DEVICE=str(device))
                samples.append(json.loads(rows.read_text())["gemm_naive"]["ms"])
    one, two = (statistics.median(samples) for samples in times.values())
    return Report([Target("gemm_naive: speed on two harts over one", one / two, 1.7)],
                  f"A launch takes {one:.2f} ms on one hart and {two:.2f} ms on two: medians of {ROUNDS} runs of each, "
                  "in turn.")
