"""What the OpenCL specification says memory objects hold, and which uses of them are refused. It calls no OpenCL."""

from dataclasses import dataclass

import numpy as np

from raw_opencl import CL

SIZE_LIMIT = 1 << 64

# For each channel order, the components of an RGBA colour in the order of memory.
COMPONENTS = {CL.R: [0], CL.A: [3], CL.RG: [0, 1], CL.RGBA: [0, 1, 2, 3], CL.BGRA: [2, 1, 0, 3], CL.ARGB: [3, 0, 1, 2]}
NORMALISED = {CL.SNORM_INT8: np.int8, CL.SNORM_INT16: np.int16, CL.UNORM_INT8: np.uint8, CL.UNORM_INT16: np.uint16}
SIGNED = {CL.SIGNED_INT8: np.int8, CL.SIGNED_INT16: np.int16, CL.SIGNED_INT32: np.int32}
UNSIGNED = {CL.UNSIGNED_INT8: np.uint8, CL.UNSIGNED_INT16: np.uint16, CL.UNSIGNED_INT32: np.uint32}
CHANNELS = NORMALISED | SIGNED | UNSIGNED | {CL.HALF_FLOAT: np.float16, CL.FLOAT: np.float32}

NO_HOST_READ = CL.MEM_HOST_WRITE_ONLY | CL.MEM_HOST_NO_ACCESS
NO_HOST_WRITE = CL.MEM_HOST_READ_ONLY | CL.MEM_HOST_NO_ACCESS


class Refused(Exception):
    """The specification names this error for the call."""

    def __init__(self, code):
        self.code = code


def require(condition, code=CL.INVALID_VALUE):
    if not condition:
        raise Refused(code)


def pixel_bytes(image_format):
    order, channel = image_format
    return len(COMPONENTS[order]) * np.dtype(CHANNELS[channel]).itemsize


def encode(image_format, colour):
    """The bytes of a pixel, by the conversion rules of write_image."""
    order, channel = image_format
    values, stored = colour[COMPONENTS[order]], CHANNELS[channel]
    with np.errstate(all="ignore"):
        if channel in NORMALISED:
            values = np.rint(np.nan_to_num(values * np.float32(np.iinfo(stored).max)))
        if np.issubdtype(stored, np.integer):
            values = np.clip(values.astype(np.float64), np.iinfo(stored).min, np.iinfo(stored).max)
        return values.astype(stored).view(np.uint8)


def box(start, region, row_pitch, slice_pitch):
    """The place of each byte of a box, in the order in which a copy pairs them."""
    width, height, depth = region
    rows = [start + z * slice_pitch + y * row_pitch for z in range(depth) for y in range(height)]
    return (np.array(rows, np.int64)[:, None] + np.arange(width)).ravel()


def rectangle_pitches(region, pitches):
    row_pitch = pitches[0] or region[0]
    return row_pitch, pitches[1] or row_pitch * region[1]


def rectangle_span(limit, origin, region, pitches):
    """The first byte and the end of a rectangular transfer's side."""
    require(all(region))
    row_pitch, slice_pitch = rectangle_pitches(region, pitches)
    require(row_pitch >= region[0] and row_pitch * region[1] <= slice_pitch < SIZE_LIMIT and slice_pitch % row_pitch == 0)
    start = origin[0] + origin[1] * row_pitch + origin[2] * slice_pitch
    end = start + (region[2] - 1) * slice_pitch + (region[1] - 1) * row_pitch + region[0]
    require(end <= limit)
    return start, end


@dataclass(eq=False)
class Memory:
    handle: int
    flags: int
    content: np.ndarray     # all the bytes of the object that owns the storage
    start: int              # where this object begins in them
    host: np.ndarray        # the application's memory that mirrors them under CL_MEM_USE_HOST_PTR, or None


@dataclass(eq=False)
class Buffer(Memory):
    size: int

    def range(self, offset, size):
        require(offset + size <= self.size)
        return self.start + offset + np.arange(size)

    def rectangle(self, origin, region, pitches):
        start, _ = rectangle_span(self.size, origin, region, pitches)
        return box(self.start + start, region, *rectangle_pitches(region, pitches))

    def everything(self):
        return self.range(0, self.size)


@dataclass(eq=False)
class Image(Memory):
    kind: int
    format: tuple
    extent: tuple           # in the three dimensions of a region; an array's layers are its last
    pitches: tuple
    buffer: Buffer = None

    def has_slices(self):
        return self.kind in (CL.MEM_OBJECT_IMAGE1D_ARRAY, CL.MEM_OBJECT_IMAGE2D_ARRAY, CL.MEM_OBJECT_IMAGE3D)

    def steps(self, row_pitch, slice_pitch):
        """The bytes from one value of a region's second and third coordinates to the next."""
        return (slice_pitch, 0) if self.kind == CL.MEM_OBJECT_IMAGE1D_ARRAY else (row_pitch, slice_pitch)

    def layout(self, start, region, pitches):
        return box(start, (region[0] * pixel_bytes(self.format), *region[1:]), *self.steps(*pitches))

    def pixels(self, origin, region):
        require(all(0 < count and first + count <= limit for first, count, limit in zip(origin, region, self.extent)))
        y_step, z_step = self.steps(*self.pitches)
        start = self.start + origin[0] * pixel_bytes(self.format) + origin[1] * y_step + origin[2] * z_step
        return self.layout(start, region, self.pitches)

    def host_pitches(self, region, row_pitch, slice_pitch):
        """Those of a read or a write, with their defaults."""
        row_bytes = region[0] * pixel_bytes(self.format)
        row_pitch = row_pitch or row_bytes
        slice_bytes = row_pitch * (1 if self.kind == CL.MEM_OBJECT_IMAGE1D_ARRAY else region[1])
        pitches = row_pitch, slice_pitch or slice_bytes
        # The specification refuses more. The runtime takes any pitches that keep the region's rows apart and in order.
        y_step, z_step = self.steps(*pitches)
        starts = [z * z_step + y * y_step for z in range(region[2]) for y in range(region[1])]
        require(all(second - first >= row_bytes for first, second in zip(starts, starts[1:])))
        return pitches

    def as_buffer(self):
        """The bytes that an image shares with its buffer."""
        require(self.buffer is not None, CL.INVALID_MEM_OBJECT)
        is_2d = self.kind == CL.MEM_OBJECT_IMAGE2D
        size = self.pitches[0] * self.extent[1] if is_2d else self.extent[0] * pixel_bytes(self.format)
        return Buffer(self.handle, self.flags, self.content, self.start, self.host, size)

    def everything(self):
        return self.pixels((0, 0, 0), self.extent)
