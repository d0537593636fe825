"""When RVX_FUSION=auto fuses: once a sequence has repeated, and from the start in a command buffer."""

import os
import re
import tempfile
import time
import unittest

import numpy as np
import pyopencl as cl
from numpy.testing import assert_array_equal

import rvx_testing
from fusing import CommandBuffer, Launches, upload

N = 4096
SOURCE = "kernel void inc(global int *to, global const int *from) { to[get_global_id(0)] = from[get_global_id(0)] + 1; }"


class Auto(rvx_testing.TestCase):
    @classmethod
    def setUpClass(cls):
        os.environ["RVX_PROFILE"] = cls.enterClassContext(tempfile.TemporaryDirectory())
        cls.queue = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()))
        cls.launches = Launches()

    def setUp(self):
        self.inc = cl.Program(self.queue.context, SOURCE).build().inc
        self.a, self.b = (upload(self.queue.context, np.zeros(N, np.int32)) for _ in range(2))

    def assert_holds(self, buffer, value):
        result = np.empty(N, np.int32)
        cl.enqueue_copy(self.queue, result, buffer)
        assert_array_equal(result, value)

    def test_sequence_is_fused_only_after_it_has_repeated(self):
        rounds, deadline = 0, time.monotonic() + 300
        while self.launches.take(self.queue) != ["inc+inc"]:
            self.assertLess(time.monotonic(), deadline, self.launches.reasons())
            self.inc(self.queue, (N,), None, self.b, self.a), self.inc(self.queue, (N,), None, self.a, self.b)
            rounds += 1
        self.assertGreater(rounds, 2)
        self.assert_holds(self.a, 2 * rounds)

    def test_command_buffer_is_fused_from_its_first_run(self):
        commands = CommandBuffer(self.queue)
        for to, source in ((self.b, self.a), (self.a, self.b), (self.b, self.a)):
            commands.launch(self.inc, (N,), None, None, [to, source])
        commands.finalize()
        self.launches.take(self.queue)
        commands.enqueue()
        self.assertEqual(self.launches.take(self.queue), ["inc+inc+inc"], self.launches.reasons())
        self.assert_holds(self.b, 3)

    def test_profile_changes_neither_what_is_held_back_nor_what_is_fused(self):
        """No step here depends on a timer or a background compile, so both runs must decide alike."""
        code = f"""
            sys.path.insert(0, {os.path.dirname(os.path.abspath(__file__))!r})
            from fusing import CommandBuffer
            queue = open_queue()
            first, second, lone, chained = (build(queue, {SOURCE!r}).inc for _ in range(4))
            a, b = (upload(queue, np.zeros({N}, np.int32)) for _ in range(2))
            first(queue, ({N},), None, b, a), second(queue, ({N},), None, a, b).wait()
            for _ in range(20):
                lone(queue, ({N},), None, a, a).wait()
            commands = CommandBuffer(queue)
            for _ in range(2):
                commands.launch(chained, ({N},), None, None, [a, a])
            commands.finalize()
            assert (download(queue, a) == 22).all()
            """
        decisions = []
        for profile in "", str(self.folder()):
            log = self.python(code, RVX_PROFILE=profile, RVX_LOG="debug").stderr
            decisions.append(re.findall(r"window of \d+ commands|submits `[^`]*`|fusion built `[^`]*`", log))
        self.assertEqual(decisions[0], decisions[1])
        # The lone kernel is tried at its 2nd, 4th, 8th and 16th launch, each time for two launches.
        self.assertEqual(decisions[0].count("window of 1 commands"), 8)
        self.assertIn("fusion built `inc+inc`", decisions[0])

    def test_chain_is_learnt_without_a_profile_too(self):
        """Merged code is compiled only for launches that were held back, and it goes into the cache."""
        cache = self.folder()
        self.python(f"""
            from pathlib import Path
            queue = open_queue()
            inc, buffer = build(queue, {SOURCE!r}).inc, upload(queue, np.zeros({N}, np.int32))
            rounds = 0
            while not any(b"_pocl_kernel_merged" in path.read_bytes()
                          for path in Path({str(cache)!r}).rglob("fusion/*/manifest")):
                for _ in range(50):
                    inc(queue, ({N},), None, buffer, buffer), inc(queue, ({N},), None, buffer, buffer).wait()
                rounds += 100
            assert (download(queue, buffer) == rounds).all()
            """, POCL_CACHE_DIR=str(cache), RVX_PROFILE="")


if __name__ == "__main__":
    unittest.main()
