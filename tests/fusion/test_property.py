"""Random commands leave the same memory under RVX_FUSION=always as under off.

Usage: test_property.py FIRST_SEED COUNT
"""

import json
import sys
import unittest
from pathlib import Path

import rvx_testing

SEEDS = sys.argv[1:3]


class RandomCommands(rvx_testing.TestCase):
    def test_always_matches_off(self):
        command = [sys.executable, "-B", Path(__file__).with_name("random_commands.py"), *SEEDS]
        report = self.folder() / "profile.json"
        apart = self.succeed(command, RVX_FUSION="off", timeout=3000).stdout
        fused = self.succeed([rvx_testing.RVX, "prof", "--json", report, "--", *command], RVX_FUSION="always",
                             timeout=3000).stdout
        self.assertEqual(len(apart.splitlines()), int(SEEDS[1]))
        self.assertEqual(fused.splitlines()[:int(SEEDS[1])], apart.splitlines())
        profile = json.loads(report.read_text())
        merged = [kernel for kernel in profile["kernels"] if "+" in kernel["name"]]
        # Ten kernels combine in only so many ways: past 1,000 sequences, few names are new.
        self.assertGreater(len(merged), min(int(SEEDS[1]), 1000) // 3)
        self.assertGreater(sum(kernel["launches"] for kernel in merged), int(SEEDS[1]) // 2)
        self.assertNotIn("could not be", " ".join(pair["reason"] for pair in profile["not_fused"]))


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
