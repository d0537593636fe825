"""The backend's features, and what a user sees when a program goes wrong."""

import unittest

from kokkos_testing import KokkosTestCase
from rvx_testing import run


class BackendTest(KokkosTestCase):
    def test_features(self):
        program = self.build_program("features")
        for mmu in ("sv48", "sv39"):
            with self.subTest(mmu):
                self.succeed([program, "--gtest_brief=1"], RVX_SET=f"mmu={mmu}")
        for mode in ("loop", "off"):  # one work-item after the other between barriers; plain loops
            self.succeed([program, "--gtest_filter=VectorLanes.*"], RVX_VECTORIZE=mode)
        kernels = self.profile([program, "--gtest_filter=VectorLanes.*"], RVX_FUSION="off")
        for name in ["lanes: rows", "lanes: total", "lanes: nest", "lanes: scan", "lanes: scan (totals)"]:
            self.assertGreaterEqual(kernels[name]["lanes"], 8, name)

    def test_a_task_scheduler_is_refused_in_one_message(self):
        result = run(["cmake", "--build", self.configure_programs(), "--target", "tasks"])
        self.assertEqual(result.stdout.count("error:"), 1, result.stdout)
        self.assertIn("the Rvx space has no task scheduler", result.stdout)

    def test_scenarios(self):
        program = self.build_program("scenarios")
        failures = {
            "host-pointer": r"`reads the host` failed at .*scenarios.cpp:\d+.*invalid read",
            "host-view": r"`reads a mirror` failed.*inaccessible memory space",
            "abort": r"`gives up` failed at .*scenarios.cpp:\d+.*the seventh is wrong",
            "assert": r"`asserts` failed.*the assertion `i != 7` failed",
            "unfenced": r"`gives up` failed",
            "late-view": r'"survivor" is being deallocated after Kokkos::finalize was called',
            "large-team": r"a team has 1 to 256",
            "large-scratch": r"cannot launch `greedy`: it needs \d+ bytes of local memory",
            "large-view": r"RvxSpace",
        }
        for scenario, message in failures.items():
            with self.subTest(scenario):
                result = run([program, scenario], timeout=120)
                self.assertRegex(result.stderr, message)
                if scenario != "late-view":  # Kokkos 3 only warns
                    self.assertNotEqual(result.returncode, 0)
        with self.subTest("printf"):
            self.assertEqual(self.succeed([program, "printf"]).stdout,
                             "before\nitem 7 of seven: 3.50 -70000000000\nafter\n")
        with self.subTest("labels"):
            kernels = self.profile([program, "chain"], RVX_FUSION="off")
            self.assertEqual([kernels[name]["launches"] for name in ("first", "second", "third")], [1, 1, 1])
            self.assertRegex(" ".join(kernels), r"\(lambda at scenarios.cpp:\d+:\d+\)")
        with self.subTest("fusion"):
            self.assertEqual(self.profile([program, "chain"], RVX_FUSION="always")["first+second+third"]["launches"], 1)


if __name__ == "__main__":
    unittest.main()
