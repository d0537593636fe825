"""Corners of the API that random transfers do not reach."""

import mmap
import tempfile
import threading
import unittest
import uuid
from random import Random

import numpy as np

import raw_opencl as raw
from memory_model import SIGNED, UNSIGNED, pixel_bytes
from random_commands import random_colour
from random_memory import supported_formats
from raw_opencl import CL

WRITE_PIXEL = """kernel void k(write_only image1d_t image, uint4 colour, int kind) {
  if (kind == 0) write_imagef(image, 1, as_float4(colour));
  if (kind == 1) write_imagei(image, 1, as_int4(colour));
  if (kind == 2) write_imageui(image, 1, colour);
}"""


class Api(unittest.TestCase):
    def setUp(self):
        self.context = raw.open_context()
        self.queue = raw.open_queue(self.context)

    def buffer(self, size=256, flags=0, host=None):
        return raw.create("clCreateBuffer", self.context, flags, size, host)

    def gate(self):
        return raw.create("clCreateUserEvent", self.context)

    def fill(self, buffer, value, size, after=()):
        return raw.enqueue("clEnqueueFillBuffer", self.queue, buffer, np.uint8([value]), 1, 0, size, after=after)

    def read(self, buffer, size):
        got = np.empty(size, np.uint8)
        raw.call("clEnqueueReadBuffer", self.queue, buffer, CL.TRUE, 0, size, got, 0, None, None)
        return got.tolist()

    def test_fill_gives_the_pixel_that_a_kernel_writes(self):
        kernel, random = raw.build_kernel(self.context, WRITE_PIXEL), Random(1)
        for image_format in supported_formats(self.context):
            image, _ = raw.attempt_image(self.context, 0, image_format, CL.MEM_OBJECT_IMAGE1D, (2, 0, 0, 0))
            pixels, channel = np.empty((2, pixel_bytes(image_format)), np.uint8), image_format[1]
            for _ in range(8):
                colour = random_colour(random, channel)
                raw.set_arguments(kernel, image, colour, np.int32((channel in SIGNED) + 2 * (channel in UNSIGNED)))
                raw.enqueue("clEnqueueTask", self.queue, kernel)
                raw.enqueue("clEnqueueFillImage", self.queue, image, colour, (0, 0, 0), (1, 1, 1))
                raw.enqueue("clEnqueueReadImage", self.queue, image, CL.TRUE, (0, 0, 0), (2, 1, 1), 0, 0, pixels)
                self.assertEqual(*pixels.tolist(), (image_format, colour))

    def test_each_callback_is_called_once_whether_its_status_is_passed_or_never_reached(self):
        for outcome in CL.COMPLETE, -7:
            calls, gate = [], self.gate()
            callback = raw.EVENT_CALLBACK(lambda event, status, wanted: calls.append((event, (wanted or 0), status)))
            fill = self.fill(self.buffer(), 1, 4, after=[gate])
            expected = []
            for event, error in (gate, outcome), (fill, CL.EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST):
                for wanted in CL.SUBMITTED, CL.RUNNING, CL.COMPLETE:
                    raw.call("clSetEventCallback", event, wanted, callback, wanted)
                    is_reached = outcome == CL.COMPLETE or (event, wanted) == (gate, CL.SUBMITTED)
                    expected.append((event, wanted, wanted if is_reached else error))
            raw.call("clSetUserEventStatus", gate, outcome)
            raw.call("clFinish", self.queue)
            self.assertCountEqual(calls, expected)

    def test_migration_to_the_host_takes_its_turn_and_leaves_the_rest_of_the_parent(self):
        host, gate = np.zeros(256, np.uint8), self.gate()
        whole = self.buffer(256, CL.MEM_USE_HOST_PTR, host)
        low, high = raw.sub_buffer(whole, 0, 128), raw.sub_buffer(whole, 128, 128)
        mapped = raw.create("clEnqueueMapBuffer", self.queue, low, CL.TRUE, CL.MAP_WRITE, 0, 128, 0, None, None)
        host[:128] = 1
        filled = self.fill(high, 2, 128, after=[gate])
        other = raw.open_queue(self.context)
        moved = raw.enqueue("clEnqueueMigrateMemObjects", other, 1, [high], CL.MIGRATE_MEM_OBJECT_HOST, after=[filled])
        raw.call("clSetUserEventStatus", gate, CL.COMPLETE)
        self.assertEqual(raw.final_status(moved), CL.COMPLETE)
        self.assertEqual(host.tolist(), 128 * [1] + 128 * [2])
        raw.enqueue("clEnqueueUnmapMemObject", self.queue, low, mapped)
        self.assertEqual(self.read(whole, 256), 128 * [1] + 128 * [2])

    def test_migration_to_the_host_does_not_write_to_constant_data(self):
        with tempfile.TemporaryFile() as file:
            file.write(bytes(range(256)))
            file.flush()
            constant = np.frombuffer(mmap.mmap(file.fileno(), 256, prot=mmap.PROT_READ), np.uint8)
        host = np.zeros(256, np.uint8)
        source, target = (self.buffer(256, CL.MEM_READ_ONLY | CL.MEM_USE_HOST_PTR, each) for each in (constant, host))
        raw.enqueue("clEnqueueCopyBuffer", self.queue, source, target, 0, 0, 256)
        moved = raw.enqueue("clEnqueueMigrateMemObjects", self.queue, 2, [source, target], CL.MIGRATE_MEM_OBJECT_HOST)
        self.assertEqual((raw.final_status(moved), host.tolist()), (CL.COMPLETE, list(range(256))))

    def map(self, buffer, flags, size):
        return raw.create("clEnqueueMapBuffer", self.queue, buffer, CL.TRUE, flags, 0, size, 0, None, None)

    def unmap(self, buffer, mapped):
        event = raw.enqueue("clEnqueueUnmapMemObject", self.queue, buffer, mapped)
        self.assertEqual(raw.final_status(event), CL.COMPLETE)

    def test_parent_unmaps_for_a_sub_buffer_that_was_released(self):
        whole = self.buffer(256, CL.MEM_USE_HOST_PTR, host := np.zeros(256, np.uint8))
        part = raw.sub_buffer(whole, 128, 128)
        mapped, watches = self.map(part, CL.MAP_WRITE, 128), [raw.Watch(part), raw.Watch(whole)]
        raw.call("clReleaseMemObject", part)
        host[128:] = 5
        self.unmap(whole, mapped)
        self.assertEqual(self.read(whole, 256), 128 * [0] + 128 * [5])
        raw.call("clReleaseMemObject", whole)
        self.assertEqual([each.destroyed() for each in watches], [True, True])

    def test_unmap_takes_the_named_objects_own_map_of_an_address_first(self):
        whole = self.buffer(256, CL.MEM_USE_HOST_PTR, host := np.zeros(256, np.uint8))
        part = raw.sub_buffer(whole, 0, 128)
        for each in whole, part:
            self.assertEqual(self.map(each, CL.MAP_READ, 128), host.ctypes.data)
        for counts in [1, 0], [0, 0]:
            self.unmap(part, host.ctypes.data)
            self.assertEqual([raw.query("clGetMemObjectInfo", each, CL.MEM_MAP_COUNT, np.uint32)[0]
                              for each in (whole, part)], counts)
        self.assertEqual(raw.attempt("clEnqueueUnmapMemObject", self.queue, whole, host, 0, None, None), CL.INVALID_VALUE)

    def test_unmap_of_a_map_that_failed_writes_nothing(self):
        host, gate = np.zeros(4, np.uint8), self.gate()
        buffer = self.buffer(4, CL.MEM_USE_HOST_PTR, host)
        raw.final_status(self.fill(buffer, 9, 4))
        mapped = raw.create("clEnqueueMapBuffer", self.queue, buffer, CL.FALSE, CL.MAP_WRITE, 0, 4, 1, [gate], None)
        raw.call("clSetUserEventStatus", gate, -1)
        raw.enqueue("clEnqueueUnmapMemObject", self.queue, buffer, mapped)
        self.assertEqual(self.read(buffer, 4), 4 * [9])

    def test_kernel_takes_no_image_for_a_buffer_and_no_buffer_of_another_context(self):
        kernel = raw.build_kernel(self.context, "kernel void k(global int *p) { *p = 1; }")
        image, _ = raw.attempt_image(self.context, 0, (CL.R, CL.FLOAT), CL.MEM_OBJECT_IMAGE1D, (2, 0, 0, 0))
        self.assertEqual(raw.attempt("clSetKernelArg", kernel, 0, 8, [image]), CL.INVALID_MEM_OBJECT)
        raw.set_arguments(kernel, raw.create("clCreateBuffer", raw.open_context(), 0, 4, None))
        self.assertEqual(raw.attempt("clEnqueueTask", self.queue, kernel, 0, None, None), CL.INVALID_MEM_OBJECT)

    def test_sub_buffer_released_before_the_launch_still_names_its_part_of_the_parent(self):
        kernel, whole = raw.build_kernel(self.context, "kernel void k(global char *p) { ++*p; }"), self.buffer()
        part = raw.sub_buffer(whole, 128, 1)
        watch = raw.Watch(part)
        raw.set_arguments(kernel, part)
        clone = raw.create("clCloneKernel", kernel)
        raw.call("clReleaseMemObject", part)
        self.assertTrue(watch.destroyed())
        for each in kernel, clone:
            raw.sub_buffer(self.buffer(), 0, 1)  # It would take the place of a struct that had been freed.
            raw.enqueue("clEnqueueTask", self.queue, each)
            raw.call("clReleaseKernel", each)
        self.assertEqual(self.read(whole, 129)[128], 2)

    def test_sub_buffer_may_lose_its_last_command_while_a_launch_is_enqueued(self):
        # No cache has this kernel, so its first launch takes long enough for the fill to end meanwhile.
        kernel = raw.build_kernel(self.context, f"kernel void k{uuid.uuid4().hex}(global char *p) {{ ++*p; }}")
        whole, gate = self.buffer(), self.gate()
        part = raw.sub_buffer(whole, 128, 1)
        raw.set_arguments(kernel, part)
        self.fill(part, 6, 1, after=[gate])
        watch = raw.Watch(part)
        raw.call("clReleaseMemObject", part)
        opener = threading.Timer(0.01, raw.call, ("clSetUserEventStatus", gate, CL.COMPLETE))
        opener.start()
        raw.enqueue("clEnqueueTask", self.queue, kernel)
        opener.join()
        self.assertEqual((self.read(whole, 129)[128], watch.destroyed()), (7, True))
        self.assertEqual(raw.query("clGetMemObjectInfo", whole, CL.MEM_REFERENCE_COUNT, np.uint32), [1])

    def test_image_whose_size_would_wrap_around_is_refused(self):
        for kind, size, pitches in ((CL.MEM_OBJECT_IMAGE2D, (1, 4, 0, 0), ((1 << 62) + 4, 0)),
                                    (CL.MEM_OBJECT_IMAGE3D, (1, 1, 4, 0), (4, (1 << 62) + 4))):
            self.assertEqual(raw.attempt_image(self.context, CL.MEM_COPY_HOST_PTR, (CL.R, CL.FLOAT), kind, size, pitches,
                                               np.zeros(64)), (None, CL.INVALID_IMAGE_DESCRIPTOR))

    def test_svm_ranges_stay_in_their_allocation_and_freeing_nothing_is_a_command(self):
        address = raw.allocate_svm(self.context, 64)
        for size in 65, (1 << 64) - 8:
            self.assertEqual(raw.attempt("clEnqueueSVMMigrateMem", self.queue, 1, [address], [size], 0, 0, None, None),
                             CL.INVALID_VALUE)
        for pointers in [], [0, address]:
            freed = raw.enqueue("clEnqueueSVMFree", self.queue, *raw.counted(pointers), None, None)
            self.assertEqual(raw.final_status(freed), CL.COMPLETE)

    def test_sampler_and_queue_properties_are_checked_and_have_defaults(self):
        sampler = raw.create("clCreateSamplerWithProperties", self.context, None)
        self.assertEqual(raw.query("clGetSamplerInfo", sampler, CL.SAMPLER_ADDRESSING_MODE, np.uint32),
                         [CL.ADDRESS_CLAMP])
        device = raw.devices()[0]
        for code, name, *arguments in (
                (CL.INVALID_VALUE, "Sampler", CL.TRUE, CL.FILTER_LINEAR, CL.FILTER_LINEAR),
                (CL.INVALID_VALUE, "Sampler", CL.TRUE, CL.ADDRESS_CLAMP, CL.ADDRESS_CLAMP),
                (CL.INVALID_VALUE, "CommandQueue", device, 1 << 10),
                (CL.INVALID_QUEUE_PROPERTIES, "CommandQueue", device, CL.QUEUE_ON_DEVICE),
                (CL.INVALID_VALUE, "CommandQueueWithProperties", device,
                 20 * [CL.QUEUE_PRIORITY_KHR, CL.QUEUE_PRIORITY_LOW_KHR] + [0])):
            self.assertEqual(raw.attempt_create("clCreate" + name, self.context, *arguments), (None, code), name)

    def test_context_destructor_may_release_another_context(self):
        first, second, codes = raw.open_context(), raw.open_context(), []
        callback = raw.DESTRUCTOR(lambda *_: codes.append(raw.attempt("clReleaseContext", second)))
        raw.call("clSetContextDestructorCallback", first, callback, None)
        raw.call("clReleaseContext", first)
        self.assertEqual(codes, [CL.SUCCESS])

    def test_task_has_its_own_event_type(self):
        event = raw.enqueue("clEnqueueTask", self.queue, raw.build_kernel(self.context, "kernel void k() {}"))
        self.assertEqual(raw.query("clGetEventInfo", event, CL.EVENT_COMMAND_TYPE, np.uint32), [CL.COMMAND_TASK])

    @unittest.skipIf(len(raw.devices()) < 2, "needs two devices")
    def test_each_device_runs_its_own_binary_whichever_are_built(self):
        devices, binaries = raw.devices(), []
        for number in range(2):
            kernel = raw.build_kernel(self.context, f"kernel void k(global char *p) {{ *p = {number + 1}; }}")
            (program,) = raw.query("clGetKernelInfo", kernel, CL.KERNEL_PROGRAM)
            both = [np.zeros(size, np.uint8) for size in raw.query("clGetProgramInfo", program, CL.PROGRAM_BINARY_SIZES)]
            raw.call("clGetProgramInfo", program, CL.PROGRAM_BINARIES, 16, [each.ctypes.data for each in both], None)
            binaries.append(both[number])
        program = raw.create("clCreateProgramWithBinary", self.context, 2, devices, [each.size for each in binaries],
                             [each.ctypes.data for each in binaries], None)
        built = set()
        for listed in [1], [1], [0], [1, 0], [0, 1]:
            raw.call("clBuildProgram", program, len(listed), [devices[each] for each in listed], None, None, None)
            built.update(listed)
            kernel, result = raw.create("clCreateKernel", program, b"k"), self.buffer(1)
            raw.set_arguments(kernel, result)
            for number, device in enumerate(devices):
                status = raw.query("clGetProgramBuildInfo", (program, device), CL.PROGRAM_BUILD_STATUS, np.int32)
                self.assertEqual(status, [CL.BUILD_SUCCESS if number in built else CL.BUILD_NONE])
            for number in built:
                raw.final_status(raw.enqueue("clEnqueueTask", raw.open_queue(self.context, device=number), kernel))
                self.assertEqual(self.read(result, 1), [number + 1])
            raw.call("clReleaseKernel", kernel)


@unittest.skipIf(len(raw.devices()) < 2, "needs two devices")
class BuildsForEachDevice(unittest.TestCase):
    SOURCE = np.frombuffer(b"kernel void k(global char *p, TYPE zero) { *p = VALUE + zero; }", np.uint8)

    def setUp(self):
        self.context = raw.open_context()
        self.program = raw.create("clCreateProgramWithSource", self.context, 1, [self.SOURCE.ctypes.data],
                                  [self.SOURCE.size])
        self.addCleanup(raw.call, "clReleaseProgram", self.program)

    def build(self, device, value, kind="int"):
        return raw.attempt("clBuildProgram", self.program, 1, [raw.devices()[device]],
                           f"-DVALUE={value} -DTYPE={kind}".encode(), None, None)

    def results(self, program, zero=np.int32(0)):
        """What the kernel stores on each device, or the error of its launch."""
        kernel, results = raw.create("clCreateKernel", program, b"k"), []
        for device in range(2):
            queue, got = raw.open_queue(self.context, device=device), np.zeros(1, np.int8)
            buffer = raw.create("clCreateBuffer", self.context, 0, 1, None)
            raw.set_arguments(kernel, buffer, zero)
            code = raw.attempt("clEnqueueTask", queue, kernel, 0, None, None)
            raw.call("clEnqueueReadBuffer", queue, buffer, CL.TRUE, 0, 1, got, 0, None, None)
            results.append(code or got[0])
        raw.call("clReleaseKernel", kernel)
        return results

    def test_device_keeps_its_build_while_another_is_built_or_fails(self):
        self.assertEqual((self.build(0, 1), self.results(self.program)), (CL.SUCCESS, [1, CL.INVALID_PROGRAM_EXECUTABLE]))
        self.assertEqual(self.build(1, "undeclared"), CL.BUILD_PROGRAM_FAILURE)
        for device, value, results in (1, 2, [1, 2]), (0, 3, [3, 2]):
            self.assertEqual((self.build(device, value), self.results(self.program)), (CL.SUCCESS, results))
        self.assertTrue(all(raw.query("clGetProgramInfo", self.program, CL.PROGRAM_BINARY_SIZES)))
        self.assertEqual(self.build(0, "undeclared"), CL.BUILD_PROGRAM_FAILURE)

    def test_device_whose_kernel_takes_other_arguments_refuses_the_launch(self):
        self.assertEqual((self.build(0, 1), self.build(1, 2, "long")), (CL.SUCCESS, CL.SUCCESS))
        self.assertEqual(self.results(self.program, np.int64(0)), [CL.INVALID_PROGRAM_EXECUTABLE, 2])

    def test_objects_compiled_for_one_device_at_a_time_link_for_both(self):
        for number, device in enumerate(raw.devices()):
            raw.call("clCompileProgram", self.program, 1, [device], f"-DVALUE={number + 1} -DTYPE=int".encode(), 0, None,
                     None, None, None)
        linked = raw.create("clLinkProgram", self.context, 0, None, None, 1, [self.program], None, None)
        self.assertEqual(self.results(linked), [1, 2])


if __name__ == "__main__":
    unittest.main()
