"""The kernels of random_guards.py are right on cores that are scheduled for, and on the default device."""

import os
import sys
import unittest
from pathlib import Path

from rvx_testing import TestCase

SEEDS = 6 * int(os.environ.get("RVX_TEST_SAMPLES", 3))


class Guards(TestCase):
    def test_random_kernels(self):
        for number, (device, mode) in enumerate([("spacemit-x60", "auto"), ("sifive-x280", "auto"), ("rv64gcv", "auto"),
                                                 ("spacemit-x60", "off")]):
            with self.subTest(device=device, mode=mode):
                self.succeed([sys.executable, "-B", Path(__file__).with_name("random_guards.py"), 10_000 * number,
                              SEEDS if mode == "auto" else SEEDS // 3], RVX_DEVICE=device, RVX_VECTORIZE=mode)


if __name__ == "__main__":
    unittest.main()
