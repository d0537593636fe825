"""A launch counts the same in another process, where its buffers lie elsewhere and its harts share one host core."""

import os
import subprocess
import sys
import unittest

PROGRAM = sys.argv.pop(1)


class Repeat(unittest.TestCase):
    def test_on_one_host_core(self):
        free = subprocess.check_output([PROGRAM], text=True).splitlines()
        if free[0].startswith("0 "):
            self.skipTest("this QEMU cannot count")
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
        self.assertEqual(subprocess.check_output([PROGRAM], text=True).splitlines(), free)
        self.assertEqual(len(set(free)), 4, "each device has figures of its own")


unittest.main()
