"""Random commands on random memory. Each starts out valid, and some then get one number or one object changed; the
model alone decides whether the result is still valid, and what it does."""

from dataclasses import dataclass
from typing import Callable

import numpy as np

import raw_opencl as raw
from memory_model import (NO_HOST_READ, NO_HOST_WRITE, SIGNED, SIZE_LIMIT, UNSIGNED, Buffer, Image, box, encode,
                          pixel_bytes, rectangle_pitches, rectangle_span, require)
from random_memory import HostMemory
from raw_opencl import CL

HOST_BYTES = 4096
REALS = (0, -0.0, 1, -1, 0.5, 2.5, -2.5, 1e-7, 6e-5, 65519, 65520, 3e9, -3e9, 1e30, np.inf, -np.inf, 1 + 3 / 2048)
SCRAMBLE = "kernel void scramble(global uchar *p) { p[get_global_id(0)] += 1 + get_global_id(0); }"


class Unsafe(Exception):
    """The call is valid, but would need more host memory than the test has."""


@dataclass
class Command:
    name: str               # without clEnqueue or clCommand
    arguments: tuple        # those between the queue and the wait list
    plan: Callable          # raises Refused, or returns the function that updates the model
    recordable: bool = True
    host: HostMemory = None


def expect(kind, *objects):
    require(all(isinstance(each, kind) for each in objects), CL.INVALID_MEM_OBJECT)


def allowed(memory, forbidden):
    require(not memory.flags & forbidden, CL.INVALID_OPERATION)


def assign(target, target_places, source, source_places, may_overlap=False):
    require(may_overlap or target is not source or not np.intersect1d(target_places, source_places).size,
            CL.MEM_COPY_OVERLAP)
    return lambda: target.put(target_places, source[source_places])


def fill(target, places, pattern):
    return lambda: target.put(places, np.tile(pattern, places.size // pattern.size))


def random_colour(random, channel):
    if channel in SIGNED or channel in UNSIGNED:
        values = np.array([random.getrandbits(random.choice([7, 9, 17, 32])) for _ in range(4)], np.uint32)
        return values if channel in UNSIGNED else values.view(np.int32) * np.int32(random.choice([1, -1]))
    special = REALS + (np.nan,) * (channel != CL.HALF_FLOAT)  # a half NaN may have any payload
    return np.float32([random.choice([random.uniform(-1.2, 1.2), random.random(), random.choice(special),
                                      (random.randrange(255) + 0.5) / 255]) for _ in range(4)])


class RandomCommands:
    KINDS = ("read_write", "read_write_rect", "copy", "copy_rect", "fill", "read_write_image", "copy_image",
             "copy_image_and_buffer", "fill_image", "svm_copy", "svm_fill", "migrate", "launch")

    def __init__(self, random, memory, kernel):
        self.random, self.memory, self.kernel = random, memory, kernel
        self.temporaries = []
        self.spoil = None

    def choose_spoiling(self):
        self.spoil = self.random.choice(4 * [None] + 3 * ["number"] + ["object"])

    def make(self, kind):
        self.choose_spoiling()
        return getattr(self, kind)()

    def numbers(self, *groups):
        """The same ints and tuples of them, perhaps with one changed."""
        lists = [list(group) if isinstance(group, tuple) else [group] for group in groups]
        if self.spoil == "number":
            values, index = self.random.choice([(each, index) for each in lists for index in range(len(each))])
            old = values[index]
            values[index] = self.random.choice([
                0, old + 1, old + 1, old - 1, 2 * old, old + self.random.randrange(300), -1, -self.random.randrange(300),
                old + (SIZE_LIMIT >> self.random.randint(1, 8))]) % SIZE_LIMIT
        return [tuple(each) if isinstance(group, tuple) else each[0] for group, each in zip(groups, lists)]

    def objects(self, *chosen):
        """The same objects, perhaps with any other in the place of one."""
        chosen = list(chosen)
        if self.spoil == "object":
            chosen[self.random.randrange(len(chosen))] = self.random.choice(self.memory.buffers + self.memory.images)
        return chosen

    def buffer(self):
        if self.random.random() < 0.8:
            return self.random.choice(self.memory.buffers)
        self.temporaries.append(self.memory.sub_buffer(self.random.choice(self.memory.roots)))
        return self.temporaries[-1]

    def image(self):
        if self.random.random() < 0.9 or not raw.has_extension("cl_khr_image2d_from_buffer"):
            return self.random.choice(self.memory.images)
        kind = self.random.choice([CL.MEM_OBJECT_IMAGE1D_BUFFER, CL.MEM_OBJECT_IMAGE2D])
        self.temporaries.append(self.memory.image_of_buffer(kind))
        return self.temporaries[-1]

    def up_to(self, least, most):
        """The ends are where the faults are."""
        return self.random.choice([least, most, most] + 3 * [self.random.randint(least, most)])

    def region(self, *images):
        return tuple(self.up_to(1, min(limits)) for limits in zip(*(image.extent for image in images)))

    def origin(self, image, region):
        return tuple(self.up_to(0, limit - count) for limit, count in zip(image.extent, region))

    def rectangle(self):
        """A region that fits any buffer with any of the pitches below."""
        return self.random.randint(1, 5), self.random.randint(1, 3), self.random.randint(1, 2)

    def placed(self, size, region):
        """The origin and pitches of a rectangle within `size` bytes."""
        row_pitch = self.random.choice([0, region[0] + self.random.randrange(4)])
        pitches = row_pitch, self.random.choice([0, (row_pitch or region[0]) * (region[1] + self.random.randrange(2))])
        row_pitch, slice_pitch = rectangle_pitches(region, pitches)
        start = self.up_to(0, size - rectangle_span(size, (0, 0, 0), region, pitches)[1])
        z = self.up_to(0, start // slice_pitch)
        y = self.up_to(0, (start - z * slice_pitch) // row_pitch)
        return (start - z * slice_pitch - y * row_pitch, y, z), pitches

    def with_host(self, name, memory, arguments, places):
        """A read or a write. `places` gives those in the object and those on the host."""
        reads, host = self.random.random() < 0.5, HostMemory(self.random, HOST_BYTES)

        def plan():
            inside, outside = places()
            allowed(memory, NO_HOST_READ if reads else NO_HOST_WRITE)
            if reads:
                return assign(host.expected, outside, memory.content, inside)
            return assign(memory.content, inside, host.expected, outside)
        return Command(("Read" if reads else "Write") + name, (memory.handle, CL.FALSE, *arguments, host.bytes), plan,
                       False, host)

    def read_write(self):
        buffer = self.buffer()
        size = self.up_to(0, buffer.size)
        offset, size = self.numbers(self.up_to(0, buffer.size - size), size)
        (buffer,) = self.objects(buffer)

        def places():
            return (buffer.as_buffer() if isinstance(buffer, Image) else buffer).range(offset, size), np.arange(size)
        return self.with_host("Buffer", buffer, (offset, size), places)

    def read_write_rect(self):
        buffer, region = self.buffer(), self.rectangle()
        origin, pitches, host_origin, host_pitches, region = self.numbers(
            *self.placed(buffer.size, region), *self.placed(HOST_BYTES // 4, region), region)
        (buffer,) = self.objects(buffer)

        def places():
            expect(Buffer, buffer)
            inside = buffer.rectangle(origin, region, pitches)
            start, end = rectangle_span(SIZE_LIMIT - 1, host_origin, region, host_pitches)
            if end > HOST_BYTES:
                raise Unsafe()
            return inside, box(start, region, *rectangle_pitches(region, host_pitches))
        return self.with_host("BufferRect", buffer, (origin, host_origin, region, *pitches, *host_pitches), places)

    def read_write_image(self):
        image = self.image()
        region = self.region(image)
        row_pitch = self.random.choice([0, region[0] * pixel_bytes(image.format) + self.random.randrange(9)])
        least = image.host_pitches(region, row_pitch, 0)[1]
        slice_pitch = self.random.choice([0, least + self.random.randrange(9)])
        origin, region, pitches = self.numbers(self.origin(image, region), region, (row_pitch, slice_pitch))
        (image,) = self.objects(image)

        def places():
            expect(Image, image)
            inside, actual = image.pixels(origin, region), image.host_pitches(region, *pitches)
            if max(actual) > HOST_BYTES or (outside := image.layout(0, region, actual))[-1] >= HOST_BYTES:
                raise Unsafe()
            return inside, outside
        return self.with_host("Image", image, (origin, region, *pitches), places)

    def copy(self):
        source, target = self.buffer(), self.buffer()
        size = self.up_to(0, min(source.size, target.size) // self.random.choice([1, 8]))
        source_offset, target_offset, size = self.numbers(self.up_to(0, source.size - size),
                                                          self.up_to(0, target.size - size), size)
        source, target = self.objects(source, target)

        def plan():
            expect(Buffer, source, target)
            return assign(target.content, target.range(target_offset, size),
                          source.content, source.range(source_offset, size))
        return Command("CopyBuffer", (source.handle, target.handle, source_offset, target_offset, size), plan)

    def copy_rect(self):
        source, region = self.buffer(), self.rectangle()
        source_origin, source_pitches = self.placed(source.size, region)
        if self.random.random() < 0.3:  # close enough to interleave
            target, target_pitches = source, source_pitches
            target_origin = (abs(source_origin[0] + self.random.randint(-12, 12)), *source_origin[1:])
        else:
            target = self.buffer()
            target_origin, target_pitches = self.placed(target.size, region)
        source_origin, source_pitches, target_origin, target_pitches, region = self.numbers(
            source_origin, source_pitches, target_origin, target_pitches, region)
        source, target = self.objects(source, target)

        def plan():
            expect(Buffer, source, target)
            read = source.rectangle(source_origin, region, source_pitches)
            written = target.rectangle(target_origin, region, target_pitches)
            pairs = zip(rectangle_pitches(region, source_pitches), rectangle_pitches(region, target_pitches))
            require(source is not target or any(first == second for first, second in pairs))
            return assign(target.content, written, source.content, read)
        return Command("CopyBufferRect", (source.handle, target.handle, source_origin, target_origin, region,
                                          *source_pitches, *target_pitches), plan)

    def pattern_and_range(self, limit):
        length = self.random.choice([1, 2, 4, 8, 16, 32, 64, 128])
        count = self.up_to(0, limit // length)
        pattern = np.frombuffer(self.random.randbytes(128), np.uint8)
        return pattern, *self.numbers(length, length * self.up_to(0, limit // length - count), length * count)

    @staticmethod
    def plan_fill(buffer, pattern, length, offset, size):
        expect(Buffer, buffer)
        require(length in (1, 2, 4, 8, 16, 32, 64, 128) and offset % length == 0 and size % length == 0)
        return fill(buffer.content, buffer.range(offset, size), pattern[:length])

    def fill(self):
        buffer = self.buffer()
        arguments = self.pattern_and_range(buffer.size)
        (buffer,) = self.objects(buffer)
        return Command("FillBuffer", (buffer.handle, *arguments), lambda: self.plan_fill(buffer, *arguments))

    def svm_buffer(self):
        if not self.memory.svm:
            raise Unsafe()
        return self.memory.svm[0]

    def svm_fill(self):
        buffer = self.svm_buffer()
        pattern, length, offset, size = self.pattern_and_range(buffer.size)
        if offset >= buffer.size or offset + size > buffer.size:
            raise Unsafe()
        return Command("SVMMemFill", (buffer.host[offset:], pattern, length, size),
                       lambda: self.plan_fill(buffer, pattern, length, offset, size))

    def svm_copy(self):
        buffer, host, size = self.svm_buffer(), HostMemory(self.random, HOST_BYTES), self.up_to(0, 200)
        ends = []
        for _ in "target", "source":
            actual, model = self.random.choice([(buffer.host, buffer.content), (host.bytes, host.expected)])
            offset = self.random.randrange(buffer.size - size)
            ends += [actual[offset:], model, offset + np.arange(size)]

        def plan():
            # Between two places in the host's own memory, the copy is a memmove.
            return assign(*ends[1:3], *ends[4:6], may_overlap=ends[1] is host.expected)
        return Command("SVMMemcpy", (ends[0], ends[3], size), plan, host=host)

    def copy_image(self):
        source, target = self.image(), self.image()
        region = self.region(source, target)
        source_origin, target_origin, region = self.numbers(self.origin(source, region), self.origin(target, region),
                                                            region)
        source, target = self.objects(source, target)

        def plan():
            expect(Image, source, target)
            require(source.format == target.format, CL.IMAGE_FORMAT_MISMATCH)
            return assign(target.content, target.pixels(target_origin, region),
                          source.content, source.pixels(source_origin, region))
        return Command("CopyImage", (source.handle, target.handle, source_origin, target_origin, region), plan)

    def copy_image_and_buffer(self):
        image, buffer, to_image = self.image(), self.buffer(), self.random.random() < 0.5
        region = self.region(image)
        room = buffer.size - int(np.prod(region)) * pixel_bytes(image.format)
        origin, region, offset = self.numbers(self.origin(image, region), region, self.up_to(0, max(room, 0)))
        image, buffer = self.objects(image, buffer)

        def plan():
            expect(Image, image)
            expect(Buffer, buffer)
            pixels = image.pixels(origin, region)
            ends = (image.content, pixels), (buffer.content, buffer.range(offset, pixels.size))
            return assign(*ends[not to_image], *ends[to_image])
        if to_image:
            return Command("CopyBufferToImage", (buffer.handle, image.handle, offset, origin, region), plan)
        return Command("CopyImageToBuffer", (image.handle, buffer.handle, origin, region, offset), plan)

    def fill_image(self):
        image = self.image()
        region = self.region(image)
        origin, region = self.numbers(self.origin(image, region), region)
        (image,) = self.objects(image)
        colour = random_colour(self.random, image.format[1] if isinstance(image, Image) else CL.FLOAT)

        def plan():
            expect(Image, image)
            return fill(image.content, image.pixels(origin, region), encode(image.format, colour))
        return Command("FillImage", (image.handle, colour, origin, region), plan)

    def migrate(self):
        handles = [self.random.choice([self.buffer, self.image])().handle for _ in range(self.random.randint(1, 3))]
        flags = self.random.choice([0, CL.MIGRATE_MEM_OBJECT_HOST])
        return Command("MigrateMemObjects", (len(handles), handles, flags), lambda: lambda: None, False)

    def launch(self):
        buffer = self.buffer()
        size = self.up_to(1, buffer.size)
        raw.set_arguments(self.kernel, buffer.handle)
        places, added = buffer.range(0, size), np.arange(1, size + 1).astype(np.uint8)
        return Command("NDRangeKernel", (self.kernel, 1, None, [size], [1]),
                       lambda: lambda: buffer.content.put(places, buffer.content[places] + added))
