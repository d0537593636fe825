"""What vector code costs in wall time under QEMU."""

import json

from common import PYTHON, RVX, WORKLOADS, Report, Target, geometric_mean, run, scratch, table

TITLE = "Vector code under QEMU"
PLACE = 28
PRESETS = ["rv64gc", "rv64gcv"]
ROUNDS = 3

METHOD = f"""
Milliseconds of wall time for one launch of each workload, results checked: the median of five launches, in the fastest of
{ROUNDS} runs on each preset in turn. QEMU calls a helper for each vector instruction, and for each element of a
floating-point, masked, strided or indexed one. So kernels with such accesses are slower there than scalar code, however
much they gain on a core. The vectoriser does not trade a core's cycles for QEMU's time; `RVX_VECTORIZE=off` does.
"""


def measure() -> Report:
    times: dict[str, dict[str, float]] = {preset: {} for preset in PRESETS}
    with scratch() as folder:
        for _ in range(ROUNDS):
            for preset, fastest in times.items():
                run([RVX, "run", "--", *PYTHON, WORKLOADS, "--json", folder / "times.json"], RVX_DEVICE=preset)
                for name, row in json.loads((folder / "times.json").read_text()).items():
                    fastest[name] = min(fastest.get(name, row["ms"]), row["ms"])
    scalar, vector = times.values()
    rows = [[name, f"{scalar[name]:.2f}", f"{vector[name]:.2f}", f"{vector[name] / scalar[name]:.2f}"] for name in scalar]
    return Report([Target("time on `rv64gcv` over that on `rv64gc`, geometric mean",
                          geometric_mean(vector[name] / scalar[name] for name in scalar), 1, at_least=False)],
                  METHOD + "\n" + table(["kernel", *times, "ratio"], rows))
