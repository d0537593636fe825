"""A command buffer's order, event and state. random_transfers.py checks what its commands do to memory."""

import unittest

import numpy as np

import raw_opencl as raw
from raw_opencl import CL
from rvx_testing import eventually

UNORDERED = CL.QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE
# It runs until the host says so through fine-grained SVM, so no test depends on how long a launch takes.
WAIT = "kernel void wait(volatile global int *words) { words[1] = 1; while (!words[0]) ; words[2] = 42; }"
FAULT = "kernel void fault(global int *p) { p[1 << 28] = 1; }"
SEVERAL_DEVICES = len(raw.devices()) > 1


class Recording:
    def __init__(self, *queues):
        self.handle = raw.create("clCreateCommandBufferKHR", len(queues), queues, None)

    def add(self, name, *arguments, after=(), queue=None):
        point = np.zeros(1, np.uint32)
        raw.call(f"clCommand{name}KHR", self.handle, queue, *arguments, *raw.counted(after, np.uint32), point, None)
        return point[0]

    def launch(self, kernel, items=1, group=1, **options):
        return self.add("NDRangeKernel", None, kernel, 1, None, [items], [group], **options)

    def finalize(self):
        raw.call("clFinalizeCommandBufferKHR", self.handle)

    def enqueue(self, *after):
        return raw.enqueue("clEnqueueCommandBufferKHR", 0, None, self.handle, after=after)

    def state(self):
        return raw.query("clGetCommandBufferInfoKHR", self.handle, CL.COMMAND_BUFFER_STATE_KHR, np.uint32)[0]


class CommandBuffers(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.context = raw.open_context()
        cls.wait, cls.fault = (raw.build_kernel(cls.context, source) for source in (WAIT, FAULT))

    def setUp(self):
        address = raw.allocate_svm(self.context, 64)
        self.words = raw.bytes_at(address, 64).view(np.int32)
        self.memory = raw.create("clCreateBuffer", self.context, CL.MEM_USE_HOST_PTR, 64, address)
        for kernel in self.wait, self.fault:
            raw.set_arguments(kernel, self.memory)
        self.addCleanup(self.let_go)

    def queue(self, properties=0, device=0):
        return raw.open_queue(self.context, properties, device)

    def gate(self):
        return raw.create("clCreateUserEvent", self.context)

    def until_waiting(self):
        self.assertTrue(eventually(lambda: self.words[1] == 1))

    def let_go(self):
        self.words[0] = 1

    def copy_result(self, recording, **options):
        return recording.add("CopyBuffer", self.memory, self.memory, 8, 12, 4, **options)

    def fill(self, queue, word, value):
        return raw.enqueue("clEnqueueFillBuffer", queue, self.memory, np.int32([value]), 4, 4 * word, 4)

    def test_barriers_order_an_out_of_order_buffer_that_has_a_wait_list(self):
        for names_the_launch in False, True:
            with self.subTest(names_the_launch):
                self.words[:] = 0
                recording, gate = Recording(self.queue(UNORDERED)), self.gate()
                launch = recording.launch(self.wait)
                recording.add("BarrierWithWaitList", after=[launch] * names_the_launch)
                recording.add("BarrierWithWaitList", after=[self.copy_result(recording)] * names_the_launch)
                recording.add("CopyBuffer", self.memory, self.memory, 12, 16, 4)
                recording.finalize()
                done = recording.enqueue(gate)
                raw.call("clSetUserEventStatus", gate, CL.COMPLETE)
                self.until_waiting()
                self.let_go()
                self.assertEqual((raw.final_status(done), self.words[4]), (CL.COMPLETE, 42))

    def test_barrier_holds_back_nothing_outside_its_buffer(self):
        queue, gate = self.queue(UNORDERED), self.gate()
        recording = Recording(queue)
        recording.add("BarrierWithWaitList")
        recording.finalize()
        done, outside = recording.enqueue(gate), self.fill(queue, 5, 7)
        self.assertTrue(eventually(lambda: raw.status(outside) == CL.COMPLETE, 5))
        raw.call("clSetUserEventStatus", gate, CL.COMPLETE)
        self.assertEqual(raw.final_status(done), CL.COMPLETE)

    def test_event_runs_with_its_commands_and_spans_their_times(self):
        queue, other = self.queue(CL.QUEUE_PROFILING_ENABLE), self.queue(CL.QUEUE_PROFILING_ENABLE)
        recording = Recording(queue)
        recording.launch(self.wait)
        self.copy_result(recording)
        recording.finalize()
        before, done = self.fill(queue, 5, 7), recording.enqueue()
        self.until_waiting()
        self.assertTrue(eventually(lambda: raw.status(done) == CL.RUNNING, 5))
        during = self.fill(other, 6, 7)
        self.assertEqual(raw.final_status(during), CL.COMPLETE)
        self.let_go()
        self.assertEqual(raw.final_status(done), CL.COMPLETE)
        self.assertEqual(raw.query("clGetEventInfo", done, CL.EVENT_COMMAND_TYPE, np.uint32),
                         [CL.COMMAND_COMMAND_BUFFER_KHR])

        def time(event, which):
            return raw.query("clGetEventProfilingInfo", event, getattr(CL, "PROFILING_COMMAND_" + which))[0]
        for times in ([time(before, "END"), time(done, "START"), time(during, "END"), time(done, "END")],
                      [time(done, which) for which in ("QUEUED", "SUBMIT", "START", "END", "COMPLETE")]):
            self.assertEqual(times, sorted(times))

    def test_event_has_the_error_of_its_command_once_all_have_ended(self):
        queue = self.queue(UNORDERED)
        recording = Recording(queue)
        recording.launch(self.fault)
        recording.launch(self.wait)
        recording.finalize()
        done = recording.enqueue()
        self.until_waiting()
        self.assertEqual(raw.final_status(self.fill(queue, 5, 7)), CL.COMPLETE)
        self.assertGreater(raw.status(done), CL.COMPLETE)
        self.assertEqual(recording.state(), CL.COMMAND_BUFFER_STATE_PENDING_KHR)
        self.let_go()
        self.assertEqual(raw.final_status(done), CL.OUT_OF_RESOURCES)
        self.assertEqual(recording.state(), CL.COMMAND_BUFFER_STATE_EXECUTABLE_KHR)

    def test_empty_buffer_waits_for_its_wait_list(self):
        recording, gate = Recording(self.queue()), self.gate()
        recording.finalize()
        done = recording.enqueue(gate)
        raw.call("clSetUserEventStatus", gate, -1)
        self.assertEqual(raw.final_status(done), CL.EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)

    def test_buffer_keeps_its_kernel_sampler_and_image_and_no_more(self):
        kernel = raw.build_kernel(self.context, """kernel void k(read_only image2d_t in, sampler_t s, global int *out) {
            *out = read_imagei(in, s, (int2)(9, 0)).x; }""")
        pixels = raw.create("clCreateBuffer", self.context, CL.MEM_COPY_HOST_PTR, 8, np.int32([3, 4]))
        image, _ = raw.attempt_image(self.context, 0, (CL.R, CL.SIGNED_INT32), CL.MEM_OBJECT_IMAGE2D, (2, 1, 0, 0),
                                     buffer=pixels)
        sampler = raw.create("clCreateSampler", self.context, CL.FALSE, CL.ADDRESS_CLAMP_TO_EDGE, CL.FILTER_NEAREST)
        raw.set_arguments(kernel, image, sampler, self.memory)
        recording, gate, watch = Recording(queue := self.queue()), self.gate(), raw.Watch(pixels)
        recording.launch(kernel)
        recording.finalize()
        self.assertEqual(raw.attempt("clCommandNDRangeKernelKHR", recording.handle, None, None, kernel, 1, None, [1],
                                     None, 0, None, None, None), CL.INVALID_OPERATION)
        for kind, handle in ("Kernel", kernel), ("Sampler", sampler), ("MemObject", image), ("MemObject", pixels):
            raw.call("clRelease" + kind, handle)
        recording.enqueue(gate)
        raw.call("clReleaseCommandBufferKHR", recording.handle)
        self.assertFalse(watch.destroyed())
        raw.call("clSetUserEventStatus", gate, CL.COMPLETE)
        raw.call("clFinish", queue)
        self.assertEqual((self.words[0], watch.destroyed()), (4, True))

    @unittest.skipIf(SEVERAL_DEVICES, "the multi-device extension allows them")
    def test_queues_need_the_multi_device_extension(self):
        queues = [self.queue(), self.queue()]
        self.assertEqual(raw.attempt_create("clCreateCommandBufferKHR", 2, queues, None), (None, CL.INVALID_VALUE))
        self.assertEqual(raw.attempt("clCommandBarrierWithWaitListKHR", Recording(queues[0]).handle, queues[0], 0, None,
                                     None, None), CL.INVALID_COMMAND_QUEUE)

    @unittest.skipUnless(SEVERAL_DEVICES, "needs the multi-device extension")
    def test_remapped_launch_keeps_its_smaller_group(self):
        kernel = raw.build_kernel(self.context, "kernel void k(global int *p) { p[get_global_id(0)] = 1; }",
                                  "-cl-std=CL3.0")
        raw.set_arguments(kernel, self.memory)
        recording = Recording(self.queue())
        recording.launch(kernel, items=7, group=4)
        recording.finalize()
        recording.handle = raw.create("clRemapCommandBufferKHR", recording.handle, CL.FALSE, 1, [self.queue(device=1)], 0,
                                      None, None)
        self.assertEqual((raw.final_status(recording.enqueue()), self.words.sum()), (CL.COMPLETE, 7))


if __name__ == "__main__":
    unittest.main()
