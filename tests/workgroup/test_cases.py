"""The kernels of tests/cases, through piglit's runner."""

import unittest
from pathlib import Path

import rvx_testing


class Cases(rvx_testing.TestCase):
    def test_every_case_passes(self):
        runners = list(Path("/usr/lib").glob("*/piglit/bin/cl-program-tester"))
        self.assertTrue(runners, "install the package piglit")
        cases = sorted((rvx_testing.ROOT / "tests/cases").glob("*.cl"))
        self.assertTrue(cases)
        for case in cases:
            with self.subTest(case=case.name):
                self.assertIn('"result": "pass"', self.succeed([runners[0], case]).stdout)


if __name__ == "__main__":
    unittest.main()
