"""The suite that every backend passes, on each way of reaching an agent."""
import contextlib
import unittest
from pathlib import Path

from agents import AgentTest, board
from rvx_testing import BUILD

CSRS = '[[csr]]\nnumber = 0xcc0\nvalue = 42\n[[csr]]\nnumber = 0xfc1\nvalue = "0xfedcba9876543210"'


class Suite(AgentTest):
    def expect_pass(self, device, tests, least):
        output = self.succeed([BUILD / "bin/rvx-kmd-suite", "--gtest_brief=1", f"--gtest_filter={tests}"],
                              RVX_DEVICE=device).stdout
        self.assertGreaterEqual(int(output.partition("[  PASSED  ]")[2].split()[0]), least, output)

    def test_with_shared_memory(self):
        self.expect_pass("agent", "*", 55)

    def test_with_four_harts_and_a_second_device(self):
        first = Path(self.description(
            f'version = 1\nbackend = "Agent"\nisa = "rv64gc"\nclusters = 2\ncores = 2\nglobal_memory = 256M\n{CSRS}'))
        with contextlib.chdir(first.parent):  # whose name has a comma, as a list of devices does
            self.expect_pass(f"{first.name},agent", "-Slow*", 50)

    def test_through_a_pipe(self):
        self.expect_pass(self.behind(board(), keys=""), "-Slow*", 45)


if __name__ == "__main__":
    unittest.main()
