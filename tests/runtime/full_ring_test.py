"""A device whose ring is full, behind a kernel that waits for the host, holds up nothing but its own launches.

The kernel ends only when the test has got past what must not block. If that does block, RVX_TIMEOUT fails the kernel.
"""

import textwrap
import unittest

from rvx_testing import TestCase

FILL_THE_RING = """
context = cl.Context(cl.get_platforms()[0].get_devices())
queue = cl.CommandQueue(context, context.devices[0])
program = build(queue, SPIN + "kernel void count(global int *n) { atomic_inc(n); }")
count, total = program.count, upload(queue, np.int32([0]))
flag = cl.fsvm_empty(context, 1, np.int32)
flag[0] = 0
spinner = program.spin(queue, (1,), (1,), cl.SVM(flag))
# Each queue has up to 64 launches in flight, and the ring has 1,024 slots.
queues = [cl.CommandQueue(context, context.devices[0]) for _ in range(20)]
counted = [count(each, (1,), (1,), total) for each in queues for _ in range(64)]
"""
RELEASE_THE_KERNEL = """
assert spinner.command_execution_status > 0 and counted[-1].command_execution_status > 0
flag[0] = 1
assert status_of(spinner) == 0 and all(status_of(event) == 0 for event in counted)
assert download(queue, total) == len(counted)
"""


class FullRing(TestCase):
    def while_full(self, code, **environment):
        result = self.python(FILL_THE_RING + textwrap.dedent(code) + RELEASE_THE_KERNEL,
                             RVX_FUSION="off", RVX_TIMEOUT="120", RVX_LOG="debug", **environment)
        self.assertIn("its submitter waits for room", result.stderr)

    def test_enqueuing_does_not_block_even_for_a_kernel_that_has_to_be_loaded(self):
        self.while_full("""
            fresh = build(queue, "kernel void fresh(global int *n) { atomic_add(n, 1); }").fresh
            counted.append(fresh(cl.CommandQueue(context), (1,), (1,), total))
            """)

    def test_enqueuing_does_not_block_for_program_scope_variables(self):
        self.while_full("""
            source = "global int one = 1; kernel void a(global int *n) { atomic_add(n, one); }"
            both = cl.Program(context, source + "kernel void b(global int *n) { a(n); }").build("-cl-std=CL3.0")
            counted += [kernel(cl.CommandQueue(context), (1,), (1,), total) for kernel in (both.a, both.b)]
            """)

    def test_launches_that_wait_for_room_behind_a_lost_one_fail_even_if_their_queue_is_slow_to_learn_of_it(self):
        self.python("""
            import ctypes, os, signal, threading
            from rvx_testing import emulators_with
            queue = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()))
            program = build(queue, SPIN + "kernel void count(global int *n) { atomic_inc(n); }")
            count, total, own = program.count, upload(queue, np.int32([0])), upload(queue, np.int32([0]))
            flags = [cl.fsvm_empty(queue.context, 1, np.int32) for _ in range(2)]
            flags[0][0] = flags[1][0] = 0
            # The queue's completion thread stays in this callback, so it cannot collect the launch that is lost.
            entered, may_return = threading.Event(), threading.Event()
            callback = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int, ctypes.c_void_p)(
                lambda *_: entered.set() or may_return.wait(100))
            first = program.spin(queue, (1,), (1,), cl.SVM(flags[0]))
            ctypes.CDLL("libOpenCL.so.1").clSetEventCallback(ctypes.c_void_p(first.int_ptr), 0, callback, None)
            lost = program.spin(queue, (1,), (1,), cl.SVM(flags[1]))
            flags[0][0] = 1
            assert entered.wait(100)
            others = [cl.CommandQueue(queue.context) for _ in range(20)]
            fillers = [count(each, (1,), (1,), total) for each in others for _ in range(64)]
            behind = [count(queue, (1,), (1,), own) for _ in range(2)]
            [emulator] = emulators_with(os.environ["RVX_TEST_MARKER"])
            os.kill(emulator, signal.SIGKILL)
            # The backlog is in order, so this ends only when the device has restarted and passed the two above.
            assert status_of(count(cl.CommandQueue(queue.context), (1,), (1,), total)) == 0
            may_return.set()
            assert status_of(lost) < 0 and all(status_of(event) < 0 for event in behind)
            assert download(queue, own) == 0
            """, RVX_FUSION="off", RVX_TIMEOUT="120", RVX_TEST_MARKER=str(self.folder()))

    def test_idle_device_of_the_same_context_runs_its_launches(self):
        self.while_full("""
            idle = cl.CommandQueue(context, context.devices[1])
            own = upload(idle, np.int32([0]))
            for _ in range(100):
                count(idle, (1,), (1,), own)
            assert download(idle, own) == 100
            """, RVX_DEVICE="rv64gc,rv64gc")

    def test_transfer_passes_the_launches_of_an_out_of_order_queue(self):
        self.while_full("""
            unordered = cl.CommandQueue(context, properties=cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE)
            counted += [count(unordered, (1,), (1,), total) for _ in range(100)]
            assert download(unordered, upload(unordered, np.int32([7]))) == 7
            """)

    def test_failure_is_passed_on_among_launches_that_waited_for_room(self):
        self.python(FILL_THE_RING + textwrap.dedent("""
            late, own = cl.CommandQueue(context), upload(queue, np.int32([0]))
            failed = count(late, (1,), (1,), None)
            skipped = count(late, (1,), (1,), own, wait_for=[failed])
            unrelated = count(late, (1,), (1,), own)
            """) + RELEASE_THE_KERNEL + textwrap.dedent("""
            codes = cl.status_code
            assert [status_of(event) for event in (failed, skipped, unrelated)] == [
                codes.OUT_OF_RESOURCES, codes.EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, 0]
            assert download(queue, own) == 1
            """), RVX_FUSION="off", RVX_TIMEOUT="120")


if __name__ == "__main__":
    unittest.main()
