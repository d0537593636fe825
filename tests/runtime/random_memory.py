"""A context full of random memory objects, each with its model, and the check that they agree."""

import numpy as np

import raw_opencl as raw
from memory_model import Buffer, Image, pixel_bytes
from raw_opencl import CL

ALIGNMENT = 128
MARGIN = 256
ALLOCATIONS = (CL.MEM_COPY_HOST_PTR, CL.MEM_USE_HOST_PTR, CL.MEM_COPY_HOST_PTR | CL.MEM_ALLOC_HOST_PTR)
HOST_ACCESS = 5 * (0,) + (CL.MEM_HOST_READ_ONLY, CL.MEM_HOST_WRITE_ONLY, CL.MEM_HOST_NO_ACCESS)
ANY_HOST_ACCESS = CL.MEM_HOST_READ_ONLY | CL.MEM_HOST_WRITE_ONLY | CL.MEM_HOST_NO_ACCESS
# Which of an image descriptor's width, height, depth and array size are a region's three dimensions.
DIMENSIONS = {CL.MEM_OBJECT_IMAGE1D: [0], CL.MEM_OBJECT_IMAGE1D_ARRAY: [0, 3], CL.MEM_OBJECT_IMAGE2D: [0, 1],
              CL.MEM_OBJECT_IMAGE2D_ARRAY: [0, 1, 3], CL.MEM_OBJECT_IMAGE3D: [0, 1, 2]}


def assert_same(what, got, expected):
    if not np.array_equal(got, expected):
        wrong = np.flatnonzero(got != expected)
        raise AssertionError(f"{what}: {wrong.size} bytes differ; byte {wrong[0]} is {got[wrong[0]]}, "
                             f"not {expected[wrong[0]]}")


def supported_formats(context):
    formats, count = np.zeros((256, 2), np.uint32), np.zeros(1, np.uint32)
    raw.call("clGetSupportedImageFormats", context, CL.MEM_READ_WRITE, CL.MEM_OBJECT_IMAGE2D, len(formats), formats,
             count)
    return [tuple(each) for each in formats[:count[0]].tolist()]


class HostMemory:
    """Random bytes of the application's, between margins, and what all of them should be."""

    def __init__(self, random, size):
        self.whole = np.frombuffer(bytearray(random.randbytes(size + 2 * MARGIN)), np.uint8)
        self.expected_whole = self.whole.copy()
        self.bytes, self.expected = self.whole[MARGIN:], self.expected_whole[MARGIN:]

    def check(self):
        assert_same("host memory", self.whole, self.expected_whole)


class RandomMemory:
    def __init__(self, random, context, image_format):
        self.random, self.context = random, context
        self.mirrors, self.svm = [], []
        self.roots = [self.buffer() for _ in range(3)]
        if all(raw.query("clGetDeviceInfo", device, CL.DEVICE_SVM_CAPABILITIES)[0] for device in raw.devices()):
            self.svm = [self.svm_buffer()]
        self.buffers = self.roots + self.svm + [self.sub_buffer(random.choice(self.roots + self.svm)) for _ in range(4)]
        self.images = [self.image(kind, image_format) for kind in DIMENSIONS]
        self.images.append(self.image(random.choice(list(DIMENSIONS)), random.choice(supported_formats(context))))
        self.owners = self.roots + self.svm + self.images
        self.format = image_format
        if raw.has_extension("cl_khr_image2d_from_buffer"):
            self.images += [self.image_of_buffer(kind) for kind in (CL.MEM_OBJECT_IMAGE1D_BUFFER, CL.MEM_OBJECT_IMAGE2D)]

    def first_content(self, size):
        """The flags, the model's content and the host memory of a new object."""
        flags = self.random.choice(ALLOCATIONS) | self.random.choice(HOST_ACCESS)
        host = HostMemory(self.random, size)
        return flags, host.bytes[:size].copy(), host

    def mirrored(self, memory, host):
        if memory.flags & CL.MEM_USE_HOST_PTR:
            memory.host = host.bytes
            self.mirrors.append((memory, host))
        return memory

    def buffer(self):
        size = self.random.randint(2 * ALIGNMENT, 8 * ALIGNMENT)
        flags, content, host = self.first_content(size)
        handle = raw.create("clCreateBuffer", self.context, flags, size, host.bytes)
        return self.mirrored(Buffer(handle, flags, content, 0, None, size), host)

    def svm_buffer(self):
        size = 8 * ALIGNMENT
        address = raw.allocate_svm(self.context, size)
        host = raw.bytes_at(address, size)
        host[:] = np.frombuffer(self.random.randbytes(size), np.uint8)
        handle = raw.create("clCreateBuffer", self.context, CL.MEM_USE_HOST_PTR, size, address)
        return Buffer(handle, CL.MEM_USE_HOST_PTR, host.copy(), 0, host, size)

    def sub_buffer(self, parent):
        origin = ALIGNMENT * self.random.randrange(parent.size // ALIGNMENT)
        size = self.random.randint(ALIGNMENT // 2, parent.size - origin)
        flags = 0 if parent.flags & ANY_HOST_ACCESS else self.random.choice(HOST_ACCESS)
        handle = raw.sub_buffer(parent.handle, origin, size, flags)
        return Buffer(handle, parent.flags | flags, parent.content, origin, parent.host, size)

    def image(self, kind, image_format):
        random, size = self.random, [0, 0, 0, 0]
        for field in DIMENSIONS[kind]:
            size[field] = random.randint(1, 6)
        extent = (*(size[field] for field in DIMENSIONS[kind]), 1, 1)[:3]
        slices, padded = size[2] or size[3], random.random() < 0.6
        row_pitch = (size[0] + padded * random.randrange(3)) * pixel_bytes(image_format)
        slice_pitch = row_pitch * (max(size[1], 1) + padded * random.randrange(3)) if slices else 0
        flags, content, host = self.first_content(slice_pitch * slices or row_pitch * max(size[1], 1))
        pitches = (row_pitch, slice_pitch)
        handle, code = raw.attempt_image(self.context, flags, image_format, kind, size, pitches if padded else (0, 0),
                                         host.bytes)
        assert code == CL.SUCCESS, f"clCreateImage gave {code}"
        return self.mirrored(Image(handle, flags, content, 0, None, kind, image_format, extent, pitches), host)

    def image_of_buffer(self, kind):
        buffer, pixel = self.random.choice(self.buffers), pixel_bytes(self.format)
        width = self.random.randint(1, min(buffer.size // pixel - 1, 8))
        row_pitch, height = width * pixel, 1
        if kind == CL.MEM_OBJECT_IMAGE1D_BUFFER and self.random.random() < 0.3:
            row_pitch *= 1000  # the buffer need not hold the padding
        if kind == CL.MEM_OBJECT_IMAGE2D:
            row_pitch += pixel * self.random.randrange(2)
            height = self.random.randint(1, min(buffer.size // row_pitch, 6))
        handle, code = raw.attempt_image(self.context, 0, self.format, kind, (width, height, 0, 0), (row_pitch, 0),
                                         buffer=buffer.handle)
        assert code == CL.SUCCESS, f"clCreateImage gave {code}"
        return Image(handle, buffer.flags, buffer.content, buffer.start, buffer.host, kind, self.format,
                     (width, height, 1), (row_pitch, 0), buffer)

    def check(self, queue):
        """Compares every object that owns storage, so a write to a neighbour shows too."""
        for memory in self.owners:
            places = memory.everything()
            got = np.empty(places.size, np.uint8)
            # By way of a copy, which any object allows.
            scratch = raw.create("clCreateBuffer", self.context, 0, got.size, None)
            if isinstance(memory, Image):
                raw.call("clEnqueueCopyImageToBuffer", queue, memory.handle, scratch, (0, 0, 0), memory.extent, 0, 0,
                         None, None)
            else:
                raw.call("clEnqueueCopyBuffer", queue, memory.handle, scratch, 0, 0, got.size, 0, None, None)
            raw.call("clEnqueueReadBuffer", queue, scratch, CL.TRUE, 0, got.size, got, 0, None, None)
            raw.call("clReleaseMemObject", scratch)
            assert_same(type(memory).__name__, got, memory.content[places])
        # The runtime may keep an object's bytes in its host memory, but not touch the padding or the margins.
        for memory, host in self.mirrors:
            places = memory.everything()
            host.expected[places] = host.bytes[places]
            host.check()

    def release(self):
        for memory in self.buffers + self.images:
            raw.call("clReleaseMemObject", memory.handle)
        for memory in self.svm:
            raw.invoke("clSVMFree", None, (self.context, memory.host))
