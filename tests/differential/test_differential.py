"""Random kernels give the same results with lanes as without, and the same as on the distribution's PoCL.

`generator.py SEED` prints a kernel that fails, and `--first SEED --count 1` runs it alone, on the same device.
"""

import argparse
import itertools
import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).parent
RVX = Path(os.environ["RVX_BUILD_DIR"]) / "bin/rvx"
PEER = Path("/etc/OpenCL/vendors/pocl.icd")
BATCH = 20
# How much memory there is decides which indices are known not to wrap, and the stack how many lanes there may be.
# The core's costs decide which of several right sequences is used.
DEVICES = [
    {"vlen": 256}, {"vlen": 128, "global_memory": "64GiB", "cpu": "sifive-x280"},
    {"vlen": 256, "global_memory": "1GiB", "cpu": "spacemit-x60"},
    {"vlen": 512, "global_memory": "6GiB", "cpu": "sifive-x280"},
    {"vlen": 128, "isa": "rv64gc_zve32f", "stack_memory": "256KiB"},
    {"vlen": 256, "isa": "rv64gcv_zba_zbb_zfh_zvfh"}, {"vlen": 1024},
]


def run(seeds, prefix=(), **variables):
    done = subprocess.run([*prefix, sys.executable, "-B", HERE / "run_cases.py", *map(str, seeds)], text=True,
                          env=os.environ | variables, capture_output=True, timeout=600, check=False)
    results = dict(json.loads(line) for line in done.stdout.splitlines() if line.startswith("["))
    missing = [seed for seed in seeds if f"seed_{seed}" not in results]
    if missing:
        results[f"seed_{missing[0]}"] = {"error": f"status {done.returncode}: {done.stderr[:1500]}"}
    return results | (run(missing[1:], prefix, **variables) if missing[1:] else {})


def run_ours(seeds, mode, folder):
    """A kernel that fell back to scalar code has the right result, so only its remark shows the fault."""
    report = folder / "profile.json"
    results = run(seeds, [RVX, "run", "--"] if mode == "off" else [RVX, "prof", "--json", report, "--"],
                  RVX_VECTORIZE=mode, RVX_DEVICE=str(folder / "device.toml"), RVX_FUSION="off",
                  POCL_CACHE_DIR=str(folder))
    for kernel in json.loads(report.read_text())["kernels"] if mode != "off" and report.exists() else []:
        if "internal error" in kernel["remarks"][0]:
            results[kernel["name"]] = {"error": kernel["remarks"][0]}
    return results


def agree(ours, peer):
    return ours | {"own": 0} == peer | {"own": 0}


def second_opinion(seeds, folder):
    """The peer crashes on some of these kernels and miscompiles others, so Oclgrind settles a dispute. Debian 13 has
    none. There the peer tries again, without optimisation and with its other way of running a work-group."""
    if shutil.which("oclgrind"):
        return run(seeds, ["oclgrind", "--build-options", "-cl-opt-disable"])
    return run(seeds, OCL_ICD_VENDORS=str(PEER), POCL_CACHE_DIR=f"{folder}/again", POCL_WORK_GROUP_METHOD="cbs",
               POCL_EXTRA_BUILD_FLAGS="-cl-opt-disable")


def run_batch(seeds):
    number = seeds[0] // BATCH
    device = {"version": 1, "name": "differential", "isa": "rv64gcv"} | DEVICES[number % len(DEVICES)]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "device.toml").write_text("".join(f"{key} = {json.dumps(value)}\n" for key, value in device.items()))
        modes = ["off", "auto"] + ["loop"] * (number % OPTIONS.loop_every == 0)
        results = {mode: run_ours(seeds, mode, Path(folder)) for mode in modes}
        if (number + 1) % OPTIONS.peer_every == 0:
            results["peer"] = run(seeds, OCL_ICD_VENDORS=str(PEER), POCL_CACHE_DIR=folder)
            disputed = [seed for seed in seeds if not agree(*(results[side][f"seed_{seed}"] for side in ["off", "peer"]))]
            if disputed:
                results["peer"] |= second_opinion(disputed, folder)
        return device, results


class Differential(unittest.TestCase):
    def test_results_agree(self):
        self.assertTrue(PEER.exists(), "install pocl-opencl-icd")
        seeds = range(OPTIONS.first, OPTIONS.first + OPTIONS.count)
        batches = [list(batch) for _, batch in itertools.groupby(seeds, lambda seed: seed // BATCH)]
        failures = []
        with ThreadPoolExecutor(OPTIONS.jobs) as pool:
            for device, results in pool.map(run_batch, batches):
                for name, scalar in results["off"].items():
                    # A large private array for each work-item of a large group does not fit the smallest stack.
                    if "stack_memory" in device and "its private memory allows at most" in scalar.get("error", ""):
                        continue
                    sides = {side: outcomes[name] for side, outcomes in results.items()}
                    if "error" in scalar or not all(agree(scalar, outcome) if side == "peer" else outcome == scalar
                                                    for side, outcome in sides.items()):
                        failures.append(name)
                        print(f"{name} on {device}:", sides, flush=True)
        self.assertEqual(failures, [])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--count", type=int, default=2 * BATCH)
    parser.add_argument("--peer-every", type=int, default=1, help="batches; the peer compiles slowly")
    parser.add_argument("--loop-every", type=int, default=1, help="batches that also run with RVX_VECTORIZE=loop")
    parser.add_argument("--jobs", type=int, default=1)
    OPTIONS = parser.parse_args()
    unittest.main(argv=sys.argv[:1])
