"""Builds patterns.cpp with rvx-c++, and runs it."""

import unittest
from pathlib import Path

from rvx_testing import BUILD, TestCase


class PatternsTest(TestCase):
    def test_patterns(self):
        program = self.folder() / "patterns"
        self.succeed([BUILD / "bin/rvx-c++", "-Wall", "-Wextra", "-Werror", Path(__file__).with_name("patterns.cpp"),
                      "-lgtest", "-lgtest_main", "-o", program])
        self.succeed([program, "--gtest_brief=1"])


if __name__ == "__main__":
    unittest.main()
