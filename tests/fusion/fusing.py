"""Running host code under a mode of fusion, and seeing which launches the device got."""

import ctypes
import json
import os
from collections import Counter
from pathlib import Path

import pyopencl as cl


class Launches:
    """Reads the records that the driver writes for `rvx prof`, in this process."""

    def __init__(self):
        self.path = Path(os.environ["RVX_PROFILE"]) / f"{os.getpid()}.jsonl"
        self.position = 0
        self.records = []

    def take(self, queue):
        """The names of the launches since the last call. Their records stay in `records`."""
        queue.finish()
        data = self.path.read_bytes()[self.position:] if self.path.exists() else b""
        self.position += len(data)
        self.records = [json.loads(line) for line in data.splitlines()]
        return [record["name"] for record in self.records if record["kind"] == "launch"]

    def total(self, key):
        return sum(record[key] for record in self.records if record["kind"] == "launch")

    def reasons(self):
        return Counter((record["first"], record["second"], record["reason"])
                       for record in self.records if record["kind"] == "not_fused")


def extension_function(platform, name, result, *parameters):
    find = ctypes.CDLL("libOpenCL.so.1").clGetExtensionFunctionAddressForPlatform
    find.restype, find.argtypes = ctypes.c_void_p, [ctypes.c_void_p, ctypes.c_char_p]
    return ctypes.CFUNCTYPE(result, *parameters)(find(platform.int_ptr, name.encode()))


class CommandBuffer:
    """cl_khr_command_buffer, which PyOpenCL does not wrap."""

    def __init__(self, queue):
        self.platform = queue.device.platform
        self.handle = self.call("clCreateCommandBufferKHR", 1, ctypes.byref(ctypes.c_void_p(queue.int_ptr)), None, None)

    def call(self, name, *arguments):
        return extension_function(self.platform, name, ctypes.c_void_p if "Create" in name else ctypes.c_int,
                                  *len(arguments) * [ctypes.c_void_p])(*arguments)

    def record(self, name, *arguments, waits):
        """Returns the command's sync point."""
        point, awaited = ctypes.c_uint(), (ctypes.c_uint * len(waits))(*waits) if waits else None
        assert self.call(name, self.handle, None, *arguments, len(waits), awaited, ctypes.byref(point), None) == 0
        return point.value

    def launch(self, kernel, size, group, offset, arguments, waits=()):
        kernel.set_args(*arguments)
        sizes = [each and (ctypes.c_size_t * len(each))(*each) for each in (offset, size, group)]
        return self.record("clCommandNDRangeKernelKHR", None, kernel.int_ptr, len(size), *sizes, waits=waits)

    def copy(self, to, source, size, waits=()):
        return self.record("clCommandCopyBufferKHR", source.int_ptr, to.int_ptr, 0, 0, size, waits=waits)

    def fill(self, to, word, size, waits=()):
        pattern = ctypes.byref(ctypes.c_uint(word))
        return self.record("clCommandFillBufferKHR", to.int_ptr, pattern, 4, 0, size, waits=waits)

    def finalize(self):
        assert self.call("clFinalizeCommandBufferKHR", self.handle) == 0

    def enqueue(self):
        assert self.call("clEnqueueCommandBufferKHR", 0, None, self.handle, 0, None, None) == 0

    def release(self):
        assert self.call("clReleaseCommandBufferKHR", self.handle) == 0


def upload(context, array, flags=0):
    return cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR | flags, hostbuf=array)
