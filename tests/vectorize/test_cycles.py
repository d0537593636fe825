"""In modelled cycles, no benchmark kernel loses against scalar code, and each set of them keeps its lead."""

import sys
import unittest
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[2] / "bench"))
import common  # noqa: E402
import cycle_counts  # noqa: E402

MOST_OVER_SCALAR = 1.05


class Hard(unittest.TestCase):
    script = common.HARD
    least_gains = {"spacemit-x60": 4.3}  # as geometric means, somewhat below what is measured

    def test_gains(self):
        for device, least in self.least_gains.items():
            try:
                ours, scalar = (cycle_counts.count(self.script, device, mode) for mode in ["auto", "off"])
            except cycle_counts.Uncounted as error:
                self.skipTest(str(error))
            gains = {name: scalar[name].compute_cycles / kernel.compute_cycles for name, kernel in ours.items()}
            for name, gain in gains.items():
                with self.subTest(name, device=device):
                    self.assertGreaterEqual(gain, 1 / MOST_OVER_SCALAR, ours[name].remark)
            self.assertGreaterEqual(common.geometric_mean(gains.values()), least, device)


class Workloads(Hard):
    script = common.WORKLOADS
    least_gains = {"spacemit-x60": 8.5, "sifive-x280": 10}


class Shapes(Hard):
    script = common.SHAPES
    least_gains = {"spacemit-x60": 5.5, "sifive-x280": 6.7}


if __name__ == "__main__":
    unittest.main()
