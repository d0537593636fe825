"""The host's side of the extensions, and the names that a description gives to what applications see."""

import ctypes
import json
import unittest

import numpy as np
import pyopencl as cl

from rvx_testing import TestCase

OPENCL = ctypes.CDLL("libOpenCL.so.1")
INVALID_VALUE, INVALID_KERNEL_ARGS, INVALID_WORK_DIMENSION, INVALID_GLOBAL_WORK_SIZE = -30, -52, -53, -63

UUIDS = """
import ctypes, json
def uuid(device, name):
    value = ctypes.create_string_buffer(16)
    query = ctypes.CDLL("libOpenCL.so.1").clGetDeviceInfo
    assert query(ctypes.c_void_p(device.int_ptr), name, ctypes.c_size_t(16), value, None) == 0
    return value.raw.hex()
print(json.dumps([[uuid(device, 0x106A), uuid(device, 0x106B)] for device in cl.get_platforms()[0].get_devices()]))
"""


def handle(value):
    return ctypes.c_void_p(value.int_ptr)


class Extensions(TestCase):
    @classmethod
    def setUpClass(cls):
        cls.platform = cl.get_platforms()[0]
        cls.device = cls.platform.get_devices()[0]
        cls.context = cl.Context([cls.device])

    def function(self, extension, name, result):
        self.assertIn(extension, self.device.extensions.split())
        OPENCL.clGetExtensionFunctionAddressForPlatform.restype = ctypes.c_void_p
        address = OPENCL.clGetExtensionFunctionAddressForPlatform(handle(self.platform), name.encode())
        self.assertTrue(address)
        return ctypes.CFUNCTYPE(result)(address)

    def info(self, name, size):
        value, written = ctypes.create_string_buffer(size), ctypes.c_size_t()
        self.assertEqual(OPENCL.clGetDeviceInfo(handle(self.device), name, ctypes.c_size_t(size - 1), value, None),
                         INVALID_VALUE)
        self.assertEqual(OPENCL.clGetDeviceInfo(handle(self.device), name, ctypes.c_size_t(size), value,
                                                ctypes.byref(written)), 0)
        self.assertEqual(written.value, size)
        return int.from_bytes(value.raw, "little")

    def test_queries(self):
        self.assertEqual(self.info(0x106C, 4), 0)  # the LUID is not valid
        self.assertEqual(self.info(0x1073, 8), 0b11)  # dot products of packed and of split bytes
        self.assertEqual([self.info(0x1074, 24), self.info(0x1075, 24)], [0, 0])  # none is accelerated
        self.assertEqual(self.info(0x1076, 8), 0b111)  # a clock of each scope
        self.assertEqual([self.info(name, 8) for name in (0x4231, 0x4232, 0x4233)], [0x60006, 0x60006, 0])  # atomics
        version = self.info(0x105F, 4)
        self.assertRegex(self.device.opencl_c_version, rf"^OpenCL C {version >> 22}\.{version >> 12 & 1023} ")

    def test_uuids_tell_devices_apart_and_stay_the_same(self):
        first, again = (json.loads(self.python(UUIDS, RVX_DEVICE="rv64gc,rv64gc").stdout) for _ in range(2))
        self.assertEqual(first, again)
        self.assertNotEqual(first[0][0], first[1][0])
        self.assertEqual(first[0][1], first[1][1])
        self.assertNotEqual(f"{self.info(0x106A, 16).to_bytes(16, 'little').hex()}", first[0][0])

    def test_a_queue_with_properties(self):
        create = self.function("cl_khr_create_command_queue", "clCreateCommandQueueWithPropertiesKHR", ctypes.c_void_p)
        profiling = cl.command_queue_properties.PROFILING_ENABLE
        made = create(handle(self.context), handle(self.device), (ctypes.c_uint64 * 3)(0x1093, profiling, 0), None)
        self.assertEqual(cl.CommandQueue.from_int_ptr(made, retain=False).properties, profiling)

    def test_the_suggested_local_size_is_the_one_that_a_launch_gets(self):
        suggest = self.function("cl_khr_suggested_local_work_size", "clGetKernelSuggestedLocalWorkSizeKHR", ctypes.c_int)
        queue = cl.CommandQueue(self.context)
        body = """(global uint *sizes) { if (get_global_id(0) + get_global_id(1) == 0)
                                           for (int i = 0; i < 3; ++i) sizes[i] = get_local_size(i); }"""
        program = cl.Program(self.context, f"""
            kernel void any_size{body}
            kernel __attribute__((reqd_work_group_size(2, 3, 1))) void fixed{body}""").build()
        sizes, local = np.zeros(3, np.uint32), (ctypes.c_size_t * 3)()
        buffer = cl.Buffer(self.context, 0, sizes.nbytes)

        def ask(kernel, grid):
            return suggest(handle(queue), handle(kernel), len(grid), None, (ctypes.c_size_t * 4)(*grid), local)

        for name, grid in [("any_size", (6000,)), ("any_size", (48, 100)), ("fixed", (8, 9))]:
            kernel = cl.Kernel(program, name)
            self.assertEqual(ask(kernel, grid), INVALID_KERNEL_ARGS)
            kernel(queue, grid, None, buffer)
            cl.enqueue_copy(queue, sizes, buffer)
            self.assertEqual(ask(kernel, grid), 0)
            self.assertEqual(local[:len(grid)], sizes[:len(grid)].tolist())
        self.assertEqual([ask(kernel, (0, 3)), ask(kernel, ())], [INVALID_GLOBAL_WORK_SIZE, INVALID_WORK_DIMENSION])

    def test_a_description_names_the_platform_the_device_and_its_version(self):
        device = self.description('''
            version = 1
            isa = "rv64gc"
            platform_name = "Acme \\"Compute\\" 100%s"
            device_name = "Roadrunner 2"
            version_text = "Acme SDK 4.1"''')
        shown = self.python("""
            platform = cl.get_platforms()[0]
            print(platform.name)
            device = platform.get_devices()[0]
            print(platform.name, device.name, device.version, sep="\\n")""", RVX_DEVICE=device).stdout
        self.assertEqual(shown.splitlines(), ['Acme "Compute" 100%s'] * 2 + ["Roadrunner 2", "OpenCL 3.0 Acme SDK 4.1"])
        self.assertEqual(self.platform.name, "Portable Computing Language (pocl-rvx)")


if __name__ == "__main__":
    unittest.main()
