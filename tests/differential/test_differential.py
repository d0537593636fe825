"""Random kernels give the same results with lanes as without, and the same as on the distribution's PoCL.

test_differential.py [--first SEED] [--count N] [--peer-every N]. `generator.py SEED` prints a kernel that fails.
"""

import argparse
import itertools
import json
import os
import subprocess
import sys
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).parent
RVX = Path(os.environ["RVX_BUILD_DIR"]) / "bin/rvx"
PEER = Path("/etc/OpenCL/vendors/pocl.icd")
BATCH = 12
VLENS = [256, 128, 256, 512, 256, 1024]


def run(seeds, prefix=(), **variables):
    done = subprocess.run([*prefix, sys.executable, "-B", HERE / "run_cases.py", *map(str, seeds)], text=True,
                          env=os.environ | variables, capture_output=True, timeout=600, check=False)
    results = dict(json.loads(line) for line in done.stdout.splitlines() if line.startswith("["))
    missing = [seed for seed in seeds if f"seed_{seed}" not in results]
    if missing:
        results[f"seed_{missing[0]}"] = {"error": f"status {done.returncode}: {done.stderr[-1500:]}"}
    return results | (run(missing[1:], prefix, **variables) if missing[1:] else {})


def agree(ours, peer):
    return ours | {"own": 0} == peer | {"own": 0}


def run_batch(number, seeds):
    with tempfile.TemporaryDirectory() as folder:
        vlen, device = VLENS[seeds[0] // BATCH % len(VLENS)], Path(folder) / "device.toml"
        device.write_text(f'version = 1\nname = "differential"\nisa = "rv64gcv"\nvlen = {vlen}\n')
        ours = {"RVX_DEVICE": str(device), "RVX_FUSION": "off", "POCL_CACHE_DIR": folder}
        results = {mode: run(seeds, [RVX, "run", "--"], RVX_VECTORIZE=mode, **ours) for mode in ["auto", "off"]}
        if (number + 1) % OPTIONS.peer_every == 0:
            results["peer"] = run(seeds, OCL_ICD_VENDORS=str(PEER), POCL_CACHE_DIR=folder)
            # That PoCL crashes on some of these kernels and miscompiles others, so Oclgrind settles a dispute.
            disputed = [seed for seed in seeds if not agree(*(results[side][f"seed_{seed}"] for side in ["off", "peer"]))]
            if disputed:
                results["peer"] |= run(disputed, ["oclgrind"])
        return vlen, results


class Differential(unittest.TestCase):
    def test_results_agree(self):
        self.assertTrue(PEER.exists(), "install pocl-opencl-icd")
        seeds = range(OPTIONS.first, OPTIONS.first + OPTIONS.count)
        batches = [list(batch) for _, batch in itertools.groupby(seeds, lambda seed: seed // BATCH)]
        failures = []
        with ThreadPoolExecutor(OPTIONS.jobs) as pool:
            for vlen, results in pool.map(run_batch, range(len(batches)), batches):
                for name, lanes in results["auto"].items():
                    peer = results.get("peer", {}).get(name, lanes)
                    if "error" in lanes or lanes != results["off"][name] or not agree(lanes, peer):
                        failures.append(name)
                        print(f"{name} at VLEN {vlen}:", {side: results[side][name] for side in results}, flush=True)
        self.assertEqual(failures, [])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--count", type=int, default=48)
    parser.add_argument("--peer-every", type=int, default=1, help="batches; the peer compiles slowly")
    parser.add_argument("--jobs", type=int, default=1)
    OPTIONS = parser.parse_args()
    unittest.main(argv=sys.argv[:1])
