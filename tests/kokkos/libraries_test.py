"""Kokkos's containers and algorithms, on the default device and on one without vectors."""

import unittest

from kokkos_testing import KokkosTestCase
from rvx_testing import run


class LibrariesTest(KokkosTestCase):
    def test_libraries(self):
        for name in ("libraries", "features"):
            program = self.build_program(name)
            for device in ("rv64gcv", "rv64gc"):
                with self.subTest(name=name, device=device):
                    self.succeed([program, "--gtest_brief=1"], RVX_DEVICE=device)
            if name == "libraries":
                kernels = self.profile([program], RVX_FUSION="off")
                self.assertLessEqual({"first node", "second node", "subtrees"}, set(kernels))
                for label in ["scatter", "draw", "draw from a small pool", "insert"]:
                    self.assertGreater(kernels[label]["lanes"], 1, label)

    def test_a_sparse_product_is_refused_on_the_device(self):
        result = run(["cmake", "--build", self.configure_programs(), "--target", "sparse_product"])
        self.assertEqual(result.stdout.count("error:"), 1, result.stdout)
        self.assertRegex(result.stdout, r"spgemm and triangle counting do not work(?s:.*)on_the_device")


if __name__ == "__main__":
    unittest.main()
