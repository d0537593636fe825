"""Random commands leave the same memory and statuses under RVX_FUSION=always as under off.

Usage: test_property.py FIRST_SEED COUNT
"""

import json
import sys
import unittest
from pathlib import Path

import rvx_testing
from random_commands import SEQUENCES

FIRST, COUNT = (int(word) for word in sys.argv[1:3])


class RandomCommands(rvx_testing.TestCase):
    maxDiff = None

    def outcomes(self, *prefix, **environment):
        command = [*prefix, sys.executable, "-B", Path(__file__).with_name("random_commands.py"), FIRST, COUNT]
        lines = self.succeed(command, timeout=3000, **environment).stdout.splitlines()
        return [json.loads(line) for line in lines[:COUNT * SEQUENCES]]

    def test_always_matches_off(self):
        report = self.folder() / "profile.json"
        apart = self.outcomes(RVX_FUSION="off")
        fused = self.outcomes(rvx_testing.RVX, "prof", "--json", report, "--", RVX_FUSION="always")
        self.assertEqual([len(apart), len(fused)], 2 * [COUNT * SEQUENCES])
        for expected, found in zip(apart, fused):
            with self.subTest(seed=expected["seed"], sequence=expected["sequence"]):
                self.assertEqual(found, expected, "\n" + "\n".join(expected["commands"]))

        profile = json.loads(report.read_text())
        merged = [kernel for kernel in profile["kernels"] if "+" in kernel["name"]]
        self.assertGreater(sum(kernel["launches"] for kernel in merged), len(apart) // 2)
        self.assertGreater(sum(min(outcome["statuses"]) < 0 for outcome in apart), len(apart) // 8)
        self.assertNotRegex(" ".join(pair["reason"] for pair in profile["not_fused"]), "could not be (built|analysed)")


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
