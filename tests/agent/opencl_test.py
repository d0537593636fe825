"""OpenCL programs on an agent: results, faults, and what `rvx prof` and bench/board make of a board."""
import json
import re
import sys
import unittest

from agents import AgentTest, board
from rvx_testing import BUILD, ROOT, RVX, WORKLOADS, python_command

VECADD = BUILD / "examples/vecadd"

FAULTS = """
    queue = open_queue()
    program = build(queue, SPIN + '''
        kernel void overrun(global int *p) { p[1 << 12] = 1; }
        kernel void read_null(global int *p, global int *q) { *p = q[1 << 16]; }
        kernel void trap(global int *p) { __builtin_trap(); }''')
    buffer = upload(queue, np.zeros(1024, np.int32))
    for name, arguments in [("overrun", []), ("read_null", [None]), ("trap", []), ("spin", [])]:
        assert status_of(getattr(program, name)(queue, (1,), None, buffer, *arguments)) < 0, name
        assert_works(queue)
"""


class OnAnAgent(AgentTest):
    def both_ways(self):
        return ["agent", self.behind(board())]

    def test_the_workloads_are_right(self):
        for device in self.both_ways():
            output = self.succeed([sys.executable, "-B", WORKLOADS, "--repeats", "0"], RVX_DEVICE=device).stdout
            self.assertRegex(output, r"\n\d\d passed, 0 failed")

    def test_any_description_can_choose_it(self):
        output = self.succeed([RVX, "info", "--device", "spacemit-x60", "--set", "backend=agent"]).stdout
        self.assertRegex(output, r"backend +agent")

    def test_faults_read_as_on_bare_metal(self):
        def reports(device, **settings):
            said = self.python(FAULTS, RVX_DEVICE=device, RVX_TIMEOUT="1", **settings).stderr
            return [re.sub(r"0x[0-9a-f]{6,}", "ADDRESS", line) for line in said.splitlines() if " failed" in line]

        for settings in [{}, {"RVX_CHECK": "1"}]:
            expected = reports("rv64gcv", **settings)
            self.assertEqual(len(expected), 4, expected)
            for device in self.both_ways()[:1 if settings else 2]:
                self.assertEqual(reports(device, **settings), expected)

    def test_shared_memory_gives_svm_and_verify(self):
        self.succeed([RVX, "run", "--device", "agent", "--verify", "--error-exitcode", "9", "--", *python_command("""
            queue = open_queue()
            array = cl.fsvm_empty(queue.context, 64, np.int32)
            array[:] = range(64)
            twice = build(queue, "kernel void twice(global int *p) { p[get_global_id(0)] *= 2; }").twice
            twice(queue, (64,), None, cl.SVM(array)).wait()
            assert (array == 2 * np.arange(64)).all()
            """)])


class Cycles(AgentTest):
    """qemu-riscv64 has no perf, and its `cycle` CSR is the host's clock. So these show the way of the figure only."""

    def profile(self, device, *options):
        path = self.folder() / "profile.json"
        result = self.succeed([RVX, "prof", "--device", device, "--json", path, *options, "--", VECADD])
        return result, json.loads(path.read_text())["kernels"][0]

    def test_measured_cycles_stand_beside_the_models(self):
        device = self.behind(board(), section='cycles = "csr"')
        result, kernel = self.profile(device)
        _, modelled = self.profile(device, "--set", "backend=qemu")
        self.assertGreater(kernel["measured_cycles"], 0)
        self.assertGreater(kernel["cycles"], 0)
        self.assertEqual(kernel["compute_cycles"], modelled["compute_cycles"])
        self.assertNotIn("measured_cycles", modelled)
        self.assertRegex(result.stderr, rf"vecadd +{kernel['measured_cycles']} +{kernel['cycles']} +\d+\.\d\d")

        once, kernel = self.profile(device, "--once")
        self.assertEqual((kernel["measured_cycles"] > 0, kernel["cycles"]), (True, 0))
        self.assertEqual(once.stdout, result.stdout, "the second run prints nothing")

    def test_without_a_counter_the_profile_says_why(self):
        result, kernel = self.profile("agent")
        self.assertIn("the agent cannot measure cycles: perf has no cycle counter", result.stderr)
        self.assertNotIn("again", result.stderr)
        self.assertEqual((kernel.get("measured_cycles"), kernel["cycles"], kernel["nanoseconds"] > 0), (None, 0, True))


class Long(AgentTest):
    def test_kernels_may_touch_more_buffers_than_the_agent_keeps_mapped(self):
        self.python("""
            queue = open_queue()
            step = build(queue, "kernel void step(global int *p) { *p += 1; }").step
            buffers = [cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, 4) for _ in range(17000)]
            for buffer in buffers + buffers[:50]:
                step(queue, (1,), (1,), buffer)
            assert [download(queue, buffer)[0] for buffer in buffers[:100] + buffers[-50:]] == [2] * 50 + [1] * 100
            """, RVX_DEVICE="agent", RVX_FUSION="off")

    def test_one_command_runs_the_benchmarks(self):
        output = self.succeed([sys.executable, "-B", ROOT / "bench/board", "workloads", "saxpy", "--repeats", "1",
                               "--device", self.behind(board(), section='cycles = "csr"')]).stdout
        self.assertIn("| measured cycles | modelled cycles | measured / modelled |", output)
        self.assertRegex(output, r"\| saxpy( \| [0-9.,]+){7} \|")


if __name__ == "__main__":
    unittest.main()
