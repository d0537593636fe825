"""When RVX_FUSION=auto fuses: once a sequence has repeated, and from the start in a command buffer."""

import json
import os
import re
import subprocess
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
        os.environ["POCL_CACHE_DIR"] = cls.enterClassContext(tempfile.TemporaryDirectory())  # nothing has been learnt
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
            log = self.python(code, RVX_PROFILE=profile, RVX_LOG="debug", POCL_CACHE_DIR=str(self.folder())).stderr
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


CHAIN = """
    queue = open_queue()
    program = build(queue, '''kernel void inc(global int *p) { p[get_global_id(0)] += 1; }
        kernel void twice(global int *p) { p[get_global_id(0)] *= 2; }
        kernel void flip(global int *to, global const int *from) {
          to[get_global_id(0)] = from[63 - get_global_id(0)]; }''')
    inc, twice, flip = program.inc, program.twice, program.flip
    a, b = (upload(queue, np.arange(64, dtype=np.int32)) for _ in range(2))
    rounds = int(os.environ["ROUNDS"])
    for _ in range(rounds):
        inc(queue, (64,), (16,), a), twice(queue, (64,), (16,), a), flip(queue, (64,), (16,), b, a).wait()
    assert (download(queue, b) == (np.arange(64)[::-1] + 2) * 2 ** rounds - 2).all()
"""


class Learning(rvx_testing.TestCase):
    """The chain is too short to pay for compiling within one run."""

    def setUp(self):
        self.cache = self.folder()

    def profile(self, rounds=12, **environment):
        report = self.folder() / "profile.json"
        self.succeed([rvx_testing.RVX, "prof", "--json", report, "--", *rvx_testing.python_command(CHAIN)],
                     POCL_CACHE_DIR=str(self.cache), ROUNDS=str(rounds), **environment)
        return json.loads(report.read_text())

    def fuses(self, **options):
        return any(kernel["name"] == "inc+twice" for kernel in self.profile(**options)["kernels"])

    def test_second_run_gains_and_a_damaged_record_is_learnt_again(self):
        self.assertEqual([self.fuses(), self.fuses(), self.fuses(POCL_KERNEL_CACHE="0")], [False, True, False])
        records = list(self.cache.rglob("learnt/*/manifest"))
        self.assertEqual(len(records), 3)
        for record, damage in zip(records, (lambda data: data[:40], lambda data: data[:-1] + b"!", lambda data: b"")):
            record.write_bytes(damage(record.read_bytes()))
        self.assertEqual([self.fuses(), self.fuses()], [False, True])

    def test_processes_learn_side_by_side(self):
        environment = os.environ | {"POCL_CACHE_DIR": str(self.cache), "ROUNDS": "12", "RVX_PROFILE": ""}
        programs = [subprocess.Popen(rvx_testing.python_command(CHAIN), env=environment) for _ in range(3)]
        self.assertEqual([program.wait(300) for program in programs], [0, 0, 0])
        self.assertTrue(self.fuses())

    def test_first_run_names_lines_and_arguments_and_what_is_rare_is_not_kept(self):
        reasons = {(pair["first"], pair["second"]): pair["reason"] for pair in self.profile(rounds=1)["not_fused"]}
        self.assertEqual(reasons, {
            ("inc", "twice"): "the sequence has not yet repeated enough to pay for compiling it",
            ("twice", "flip"): "a dependence may cross from one work-group to another: `twice` writes argument 0, `p`, "
                               "at program.cl:2, and `flip` reads argument 1, `from`, at program.cl:4"})
        self.assertEqual(list(self.cache.rglob("learnt")), [])


if __name__ == "__main__":
    unittest.main()
