"""Each example passes, and its loops show in the device's profile under their labels."""

import unittest

from kokkos_testing import KokkosTestCase
from rvx_testing import ROOT, RVX

LABELS = {"yax": "yAx", "mirror": "square", "stencil": "stencil", "scan": "compact", "team_matvec": "matvec",
          "conjugate_gradients": "dot"}


class ExamplesTest(KokkosTestCase):
    def test_examples(self):
        source = ROOT / "examples/kokkos"
        self.assertEqual({path.stem for path in source.glob("*.cpp")}, set(LABELS))
        folder = self.build_project(source)
        for example, label in LABELS.items():
            with self.subTest(example):
                self.assertGreater(self.profile([folder / example], RVX_FUSION="off")[label]["launches"], 0)
        for example in "scan", "team_matvec":
            self.assertRegex(self.succeed([RVX, "run", "--verify", "--", folder / example]).stderr,
                             r"verify: [1-9]\d* launches verified .* 0 with a difference .* 0 not verified")
        self.assertRegex(self.succeed([folder / "scan"], RVX_DEVICE="rv64imafv").stdout, "launches ran on rvx.*rv64imafv")


if __name__ == "__main__":
    unittest.main()
