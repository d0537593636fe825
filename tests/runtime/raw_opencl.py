"""OpenCL's C interface with nothing in between, for calls that PyOpenCL lacks or would refuse by itself."""

import ctypes
import functools
import re
from pathlib import Path
from types import SimpleNamespace

import numpy as np

LIBRARY = ctypes.CDLL("libOpenCL.so.1")
DEFINITION = re.compile(r"^#define CL_(\w+) +(?:\(1 ?<< ?(\d+)\)|(-?(?:0x)?[0-9A-F]+))\s", re.MULTILINE)
CL = SimpleNamespace(**{name: 1 << int(bit) if bit else int(number, 0) for header in ("cl.h", "cl_ext.h")
                        for name, bit, number in DEFINITION.findall(Path("/usr/include/CL", header).read_text())})

DESTRUCTOR = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p)
EVENT_CALLBACK = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int, ctypes.c_void_p)


def words(values):
    """An array of sizes or handles."""
    return np.array(values, np.uint64)


def counted(values, dtype=np.uint64):
    """The two arguments of a wait list."""
    return len(values), np.array(values, dtype) if len(values) else None


@functools.cache
def function(name, result, count):
    kind = ctypes.CFUNCTYPE(result, *count * [ctypes.c_void_p])
    if not name.endswith("KHR"):
        return kind((name, LIBRARY))
    return kind(invoke("clGetExtensionFunctionAddressForPlatform", ctypes.c_void_p, (platform(), name.encode())))


def invoke(name, result, arguments):
    arrays = [words(each) if isinstance(each, (list, tuple)) else each for each in arguments]
    return function(name, result, len(arrays))(*(each.ctypes.data if isinstance(each, np.ndarray) else each
                                                 for each in arrays))


def attempt(name, *arguments):
    """The call's error code."""
    return invoke(name, ctypes.c_int, arguments)


def call(name, *arguments):
    code = attempt(name, *arguments)
    assert code == CL.SUCCESS, f"{name} gave {code}"


def attempt_create(name, *arguments):
    """The result and the error code of a function that gives the code through its last argument."""
    code = np.zeros(1, np.int32)
    return invoke(name, ctypes.c_void_p, (*arguments, code)), int(code[0])


def create(name, *arguments):
    result, code = attempt_create(name, *arguments)
    assert code == CL.SUCCESS, f"{name} gave {code}"
    return result


def enqueue(name, *arguments, after=()):
    """The command's event."""
    event = words([0])
    call(name, *arguments, *counted(after), event)
    return int(event[0])


def query(name, subject, parameter, dtype=np.uint64):
    """`subject` is a handle, or a tuple of them."""
    handles, size = subject if isinstance(subject, tuple) else (subject,), words([0])
    call(name, *handles, parameter, 0, None, size)
    value = np.zeros(int(size[0]), np.uint8)
    call(name, *handles, parameter, value.size, value, None)
    return value.view(dtype).tolist()


def status(event):
    return query("clGetEventInfo", event, CL.EVENT_COMMAND_EXECUTION_STATUS, np.int32)[0]


def final_status(event):
    attempt("clWaitForEvents", 1, [event])
    return status(event)


def bytes_at(address, size):
    return np.ctypeslib.as_array((ctypes.c_uint8 * size).from_address(address))


@functools.cache
def platform():
    found = words([0])
    call("clGetPlatformIDs", 1, found, None)
    return int(found[0])


@functools.cache
def devices():
    found, count = words(8 * [0]), np.zeros(1, np.uint32)
    call("clGetDeviceIDs", platform(), CL.DEVICE_TYPE_ALL, found.size, found, count)
    return found[:count[0]].tolist()


@functools.cache
def has_extension(name):
    return all(name.encode() in bytes(query("clGetDeviceInfo", device, CL.DEVICE_EXTENSIONS, np.uint8))[:-1].split()
               for device in devices())


def open_context():
    return create("clCreateContext", None, len(devices()), devices(), None, None)


def open_queue(context, properties=0, device=0):
    return create("clCreateCommandQueueWithProperties", context, devices()[device], [CL.QUEUE_PROPERTIES, properties, 0])


def build_kernel(context, source, options=""):
    text = np.frombuffer(source.encode(), np.uint8)
    program = create("clCreateProgramWithSource", context, 1, [text.ctypes.data], [text.size])
    call("clBuildProgram", program, 0, None, options.encode(), None, None)
    kernel = words([0])
    call("clCreateKernelsInProgram", program, 1, kernel, None)
    call("clReleaseProgram", program)
    return int(kernel[0])


def set_arguments(kernel, *values):
    """An int is a handle; other values are NumPy's."""
    for index, value in enumerate(values):
        data = words([value]) if isinstance(value, int) else np.array([value])
        call("clSetKernelArg", kernel, index, data.nbytes, data)


def allocate_svm(context, size):
    return invoke("clSVMAlloc", ctypes.c_void_p, (context, CL.MEM_SVM_FINE_GRAIN_BUFFER, size, 0))


def sub_buffer(parent, origin, size, flags=0):
    return create("clCreateSubBuffer", parent, flags, CL.BUFFER_CREATE_TYPE_REGION, [origin, size])


def attempt_image(context, flags, image_format, kind, size, pitches=(0, 0), host=None, buffer=0):
    """`size` is the width, height, depth and number of layers."""
    return attempt_create("clCreateImage", context, flags, np.array(image_format, np.uint32),
                          [kind, *size, *pitches, 0, buffer], host)


DESTROYED = set()
NOTE_DESTRUCTION = DESTRUCTOR(lambda _, ticket: DESTROYED.add(ticket))


class Watch:
    """Tells whether a memory object has been destroyed."""
    count = 0

    def __init__(self, memory):
        Watch.count += 1
        self.ticket = Watch.count
        call("clSetMemObjectDestructorCallback", memory, NOTE_DESTRUCTION, self.ticket)

    def destroyed(self):
        return self.ticket in DESTROYED
